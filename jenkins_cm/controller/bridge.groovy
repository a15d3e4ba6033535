// The controller's side of docs/bridge.md. One instance answers one request.
// Groovy 2.4. Jenkins' classes are looked up by name, so that this compiles without them.
// A class is asked through its getters: Groovy reads `User.name` as `User.get('name')`, a new user.

import groovy.json.JsonOutput
import groovy.json.JsonSlurper
import java.lang.reflect.Array
import java.lang.reflect.Modifier
import java.nio.file.Files
import java.nio.file.StandardCopyOption
import java.security.MessageDigest
import java.util.jar.JarFile
import javax.crypto.Mac
import javax.crypto.spec.SecretKeySpec
import javax.naming.CommunicationException
import javax.naming.NamingException
import javax.naming.ServiceUnavailableException
import org.codehaus.groovy.control.CompilerConfiguration
import org.codehaus.groovy.control.customizers.ASTTransformationCustomizer
import org.codehaus.groovy.control.customizers.ImportCustomizer

class Bridge {
    static final SECRET = 'hudson.util.Secret'
    static final SECRET_BYTES = 'com.cloudbees.plugins.credentials.SecretBytes'
    static final PASSWORD = 'hudson.security.HudsonPrivateSecurityRealm$Details'
    static final TOKENS = 'jenkins.security.ApiTokenProperty'
    static final PASSWORD_LOGIN =
        'org.springframework.security.authentication.UsernamePasswordAuthenticationToken'
    static final CIPHERTEXT = ~/\{(?<![^>"]\{)[A-Za-z0-9+\/]{20,}={0,2}\}(?=[<"]|$)/
    static final DIGEST = ~/\{(?<![^>"]\{)hmac:[0-9a-f]{64}\}(?=[<"]|$)/
    // Setters of Jenkins that have a verb or a REST endpoint of their own, or hold no setting.
    static final NOT_SETTINGS = ['securityRealm', 'authorizationStrategy', 'views', 'primaryView',
        'nodes', 'nodeName', 'log', 'installState', 'temporaryOfflineCause']

    def jenkins = Class.forName('jenkins.model.Jenkins').get()
    Map<String, Class> classes = [:]
    Map seen = [:]  // digest -> secret, for the call in hand
    Map folded = [:]  // folder -> its children by lower-case name
    List preserved
    boolean classesSought
    Mac mac

    String answer(String payload) {
        def request = new JsonSlurper().parseText(payload)
        preserved = request.preserve ?: []
        def answers = request.calls.collect { call ->
            try {
                mac = Mac.getInstance('HmacSHA256')
                mac.init(new SecretKeySpec((call.key ?: request.key).decodeHex(), 'HmacSHA256'))
                seen = [:]
                if (call.secrets_from) xmlOf(existing(call.secrets_from))
                if (!this.respondsTo('verb_' + call.verb)) throw new Refusal('failed', 'unknown verb')
                JsonOutput.toJson([ok: this.invokeMethod('verb_' + call.verb, [call] as Object[])])
            } catch (Throwable error) {
                JsonOutput.toJson([error: failure(error)])
            }
        }
        if (classesSought) forgetMissingClasses()
        '<<<jenkins-cm\n{"answers":[' + answers.join(',') + ']}\njenkins-cm>>>\n'
    }

    Map failure(Throwable error) {
        for (int depth = 0; depth < 20 && error.cause && !(error instanceof Refusal); depth++) {
            error = error.cause
        }
        if (error instanceof Refusal) return error.details
        def line = (error.message ?: '').readLines().find { it.trim() } ?: ''
        if (error.getClass().getSimpleName() == 'CannotResolveClassException') {
            return [kind: 'unknown_class', name: line, known: [], message: noSuchClass(line)]
        }
        // Groovy quotes the arguments of a call that it could not make.
        line = line.split(' values: ')[0].take(300)
        [kind: 'failed', message: error.getClass().getSimpleName() + ': ' + line]
    }

    // ---- Classes and targets

    Class type(String name) {
        if (!classes.containsKey(name)) {
            try {
                classes[name] = jenkins.pluginManager.uberClassLoader.loadClass(name)
            } catch (ClassNotFoundException | NoClassDefFoundError ignored) {
                classes[name] = null
            }
        }
        classes[name]
    }

    boolean isA(object, String name) { type(name)?.isInstance(object) }

    def annotation(element, String name) {
        element.getAnnotations().find { it.annotationType().simpleName == name }
    }

    List descriptors() { jenkins.getExtensionList(type('hudson.model.Descriptor')).toList() }

    List symbols(Class... owners) {
        owners.collectMany { (annotation(it, 'Symbol')?.value() ?: []) as List }
    }

    String symbolOf(Class owner) {
        boolean describable = type('hudson.model.Describable').isAssignableFrom(owner)
        def descriptor = describable ? jenkins.getDescriptor(owner) : null
        symbols(descriptor?.getClass() ?: owner, owner)[0]
    }

    Map named(object) { ['class': object.getClass().getName(), symbol: symbolOf(object.getClass())] }

    String noSuchClass(name) { "Jenkins knows no class or symbol '$name': is its plugin installed?" }

    Class classFor(String name, Class base, String complaint = noSuchClass(name)) {
        def found = name.contains('.') ? type(name) : null
        if (found && base.isAssignableFrom(found)) return found
        def fitting = descriptors().findAll { base.isAssignableFrom(it.clazz) }
        found = fitting.find { name in symbols(it.getClass(), it.clazz) }?.clazz ?:
            fitting.find {
                def simple = it.clazz.getSimpleName()
                name.equalsIgnoreCase(simple) || name.equalsIgnoreCase(simple - base.getSimpleName())
            }?.clazz
        if (found) return found
        def known = base == Object ? [] : fitting.collect { symbolOf(it.clazz) ?: it.clazz.getName() }
        throw new Refusal('unknown_class', complaint, [name: name, known: known])
    }

    Class baseOf(call) { call.base ? classFor(call.base, Object) : Object }

    List settings() {
        descriptors().findAll {
            isA(it, 'jenkins.model.GlobalConfiguration') || isA(it, 'hudson.tools.ToolDescriptor') ||
                it.globalConfigPage
        }
    }

    // Where there is no symbol, as for the mailer, Configuration as Code uses the class's name.
    String settingName(descriptor) {
        symbols(descriptor.getClass())[0] ?: descriptor.clazz.getSimpleName().uncapitalize()
    }

    def extension(String name) {
        def owner = name.contains('.') ? type(name) : null
        def found = owner == null ? null :
            descriptors().find { it.getClass() == owner } ?:
            jenkins.getExtensionList(owner).find { it.getClass() == owner } ?:
            descriptors().find { it.clazz == owner }
        if (found != null) return found
        found = settings().find { name in symbols(it.getClass()) } ?:
            settings().find { name == settingName(it) } ?:
            descriptors().find { name in symbols(it.getClass()) }
        if (found != null) return found
        def known = settings().collect { settingName(it) }
        throw new Refusal('unknown_class', noSuchClass(name), [name: name, known: known.unique()])
    }

    def lookUp(String target) {
        def (kind, name) = target.split(':', 2) as List
        switch (kind) {
            case 'jenkins': return jenkins
            case 'realm': return jenkins.securityRealm
            case 'authorization': return jenkins.authorizationStrategy
            case 'item': return jenkins.getItemByFullName(name)
            case 'node': return jenkins.getNode(name)
            case 'extension': return extension(name)
            case 'view':
                int cut = name.lastIndexOf('/')
                def group = cut < 0 ? jenkins : jenkins.getItemByFullName(name.take(cut))
                if (!isA(group, 'hudson.model.ViewGroup')) return null
                // Not getView, which also finds a view nested in the primary one.
                return group.views.find { it.viewName == name.drop(cut + 1) }
        }
        throw new Refusal('failed', "unknown kind of target '$kind'")
    }

    def existing(String target) {
        def found = lookUp(target)
        if (found == null) throw new Refusal('not_found', "$target does not exist")
        found
    }

    // ---- Secrets and XML

    String hmac(byte[] data) { type('hudson.Util').toHexString(mac.doFinal(data)) }

    String digest(String plain) { '{hmac:' + hmac(plain.getBytes('UTF-8')) + '}' }

    String digestOf(secret) {
        def text = isA(secret, SECRET) ? digest(secret.plainText) : '{hmac:' + hmac(secret.plainData) + '}'
        seen[text] = secret
        text
    }

    String mask(String text) {
        // The pattern alone costs more than writing the XML did.
        if (!(text.contains('>{') || text.contains('"{') || text.startsWith('{'))) return text
        text.replaceAll(CIPHERTEXT) { String sealed ->
            def secret = type(SECRET).decrypt(sealed)
            if (secret == null && type(SECRET_BYTES)?.isSecretBytes(sealed)) {
                secret = type(SECRET_BYTES).fromString(sealed)
            }
            secret == null ? sealed : digestOf(secret)
        }
    }

    def secretFor(String text) {
        if (seen.containsKey(text)) return seen[text]
        if (text == digest('')) return type(SECRET).fromString('')
        throw new Refusal('bad_value', 'a digest stands for a secret that is no longer there')
    }

    def serialiser(String kind) {
        if (kind == 'item') return type('hudson.model.Items').XSTREAM2
        if (kind != 'view') return jenkins.XSTREAM2
        def own = type('hudson.util.XStream2').newInstance()
        own.omitField(type('hudson.model.View'), 'owner')
        own
    }

    String xmlOf(object) {
        def kind = ['Item', 'View'].find { isA(object, 'hudson.model.' + it) }?.toLowerCase()
        mask(serialiser(kind).toXML(object))
    }

    def load(String xml, String kind = 'object') {
        def sealed = xml.replaceAll(DIGEST) { String text ->
            def secret = secretFor(text)
            isA(secret, SECRET) ? secret.encryptedValue : secret.toString()
        }
        classesSought = true
        serialiser(kind).fromXML(sealed.replaceFirst(/^[\s\uFEFF]+/, ''))
    }

    // A serialiser remembers that a class is missing, even once a plugin has brought it.
    void forgetMissingClasses() {
        ['item', 'object'].each {
            serialiser(it).mapper.lookupMapperOfType(type('com.thoughtworks.xstream.mapper.CachingMapper'))?.flushCache()
        }
    }

    // Loading has effects: it queues scripts for approval, and reports unreadable fields.
    def leavingNoTrace(Closure work, List names = preserved) {
        if (!names) {
            def unsaved = type('hudson.BulkChange').newInstance(type('hudson.BulkChange').ALL)
            try { return work() } finally { unsaved.abort() }
        }
        def keeper = type(names[0]) ? jenkins.getExtensionList(type(names[0])).find() : null
        if (keeper == null) return leavingNoTrace(work, names.tail())
        synchronized (keeper) {
            def fields = keeper.getClass().getDeclaredFields().findAll { !Modifier.isStatic(it.modifiers) }
            def held = fields.collect { it.accessible = true; it.get(keeper) }
                .collect { it instanceof Map ? it.keySet() : it }.findAll { it instanceof Collection }
            def before = held.collect { new ArrayList(it) }
            try {
                return leavingNoTrace(work, names.tail())
            } finally {
                [held, before].transpose().each { now, old ->
                    if (new ArrayList(now).equals(old)) return
                    now.retainAll(new HashSet(old))
                    old.each { if (!now.contains(it)) now.add(it) }
                }
            }
        }
    }

    // ---- JSON to objects. Types are Spring's ResolvableType, which works out generics.

    def generic() { type('org.springframework.core.ResolvableType') }

    def boundConstructor(Class owner) {
        owner.getConstructors().find { annotation(it, 'DataBoundConstructor') }
    }

    List parameters(constructor) {
        def names = type('org.kohsuke.stapler.ClassDescriptor').loadParameterNames(constructor)
        (0..<constructor.parameterTypes.length).collect {
            [name: it < names.length ? names[it] : 'argument ' + (it + 1),
             type: generic().forConstructorParameter(constructor, it)]
        }
    }

    List lineage(Class owner) { owner == null ? [] : [owner] + lineage(owner.getSuperclass()) }

    def field(Class owner, String name) {
        def found = lineage(owner).findResult { it.getDeclaredFields().find { it.name == name } }
        if (found == null || Modifier.isStatic(found.modifiers)) return null
        found.accessible = true
        found
    }

    def getter(Class owner, String name) {
        def wanted = ['get', 'is'].collect { (it + name).toLowerCase() }
        owner.getMethods().find { !it.parameterTypes && !it.bridge && it.name.toLowerCase() in wanted }
    }

    String propertyName(method) { java.beans.Introspector.decapitalize(method.name.drop(3)) }

    Map setter(method, Class owner) {
        [name: propertyName(method), type: generic().forMethodParameter(method, 0, owner),
         write: { object, value -> method.invoke(object, [value] as Object[]) }]
    }

    Map setterOfField(found, Class owner) {
        [name: found.name, type: generic().forField(found, owner),
         write: { object, value -> found.accessible = true; found.set(object, value) }]
    }

    List boundSetters(Class owner) {
        def bound = { annotation(it, 'DataBoundSetter') }
        def methods = owner.getMethods().findAll { bound(it) && !it.bridge && it.name.startsWith('set') }
        def all = methods.sort { annotation(it, 'Deprecated') ? 1 : 0 }.collect {
            setter(it, owner) + [obsolete: annotation(it, 'Deprecated') != null]
        } + lineage(owner).collectMany { it.getDeclaredFields().findAll(bound) }.collect {
            setterOfField(it, owner)
        }
        all.unique { it.name }.sort { it.name }
    }

    def convert(value, wanted, String where) {
        Class raw = wanted.resolve(Object)
        def refuse = { String what -> throw new Refusal('bad_value', "'$where' must be $what") }
        if (value instanceof Map && value.containsKey('$held')) return value['$held']
        if (value == null) return raw.isPrimitive() ? Array.get(Array.newInstance(raw, 1), 0) : null
        if (value instanceof String && value ==~ DIGEST) {
            def secret = secretFor(value)
            if (raw.isInstance(secret)) return secret
            value = isA(secret, SECRET) ? secret.plainText : ['$base64': secret.plainData.encodeBase64().toString()]
        }
        boolean scalar = !(value instanceof Map || value instanceof List)
        if (raw == byte[] || raw.getName() == SECRET_BYTES) {
            def encoded = value instanceof Map ? value['$base64'] : null
            if (!scalar && encoded == null) refuse('text')
            byte[] bytes = scalar ? value.toString().getBytes('UTF-8') : encoded.decodeBase64()
            return raw == byte[] ? bytes : raw.fromString(bytes.encodeBase64().toString())
        }
        if (raw.isArray() || Collection.isAssignableFrom(raw) || raw == Iterable) {
            def element = raw.isArray() ? wanted.componentType : wanted.as(Iterable).getGeneric(0)
            def items = (value instanceof List ? value : [value]).collect { convert(it, element, where) }
            if (raw.isArray()) return items.asType(raw)
            if (SortedSet.isAssignableFrom(raw)) return new TreeSet(items)
            return Set.isAssignableFrom(raw) ? new LinkedHashSet(items) : items
        }
        if (Map.isAssignableFrom(raw)) {
            if (!(value instanceof Map)) refuse('a mapping')
            def map = raw.isInterface() ? (SortedMap.isAssignableFrom(raw) ? new TreeMap() : [:]) : raw.newInstance()
            value.each { key, item ->
                def (keys, items) = [0, 1].collect { wanted.asMap().getGeneric(it) }
                map.put(convert(key, keys, where), convert(item, items, where))
            }
            return map
        }
        if (raw == Object && !(value instanceof Map && (value['$class'] || value['$xml']))) return value
        def text = scalar ? value.toString() : null
        Class boxed = raw.isPrimitive() ? Array.get(Array.newInstance(raw, 1), 0).getClass() : raw
        if (boxed == Boolean) {
            def word = text?.toLowerCase()
            if (word in ['true', 'yes', 'on']) return true
            return word in ['false', 'no', 'off'] ? false : refuse('true or false')
        }
        if (Number.isAssignableFrom(boxed)) {
            try { return boxed.getConstructor(String).newInstance(text.trim()) } catch (ignored) { refuse('a number') }
        }
        if (raw.isEnum()) {
            def found = raw.getEnumConstants().find { it.name().equalsIgnoreCase(text) }
            return found != null ? found : refuse('one of ' + raw.getEnumConstants()*.name().join(', '))
        }
        if (raw in [String, CharSequence] || raw.getName() == SECRET) {
            if (!scalar) refuse('text')
            return raw.getName() == SECRET ? raw.fromString(text) : text
        }
        if (value instanceof List) refuse('one value, not a list')
        if (scalar && !Modifier.isAbstract(raw.getModifiers()) && !boundConstructor(raw)) {
            if (raw.metaClass.getStaticMetaMethod('fromString', [String] as Object[])) {
                return raw.fromString(text)
            }
            if (raw.getConstructors().any { it.parameterTypes == [String] }) {
                return raw.getConstructor(String).newInstance(text)
            }
        }
        // A scalar is not quoted: it may be a password in the wrong position.
        if (scalar) return construct(classFor(text, raw, "'$where' names no class or symbol that fits"), [:])
        if (value['$xml'] != null) {
            def loaded = load(value['$xml'])
            if (raw.isInstance(loaded)) return loaded
            refuse("XML of a ${raw.getSimpleName()}, not of ${loaded.getClass().getName()}")
        }
        if (value['$class']) return construct(classFor(value['$class'], raw), value)
        if (!Modifier.isAbstract(raw.getModifiers())) return construct(raw, value)
        if (value.size() != 1) refuse('a mapping with $class, or with one key that names a symbol')
        def (name, inner) = value.collect { key, item -> [key, item] }[0]
        if (inner == null || inner instanceof Map) return construct(classFor(name, raw), inner ?: [:])
        construct(classFor(name, raw), ['$args': inner instanceof List ? inner : [inner]])
    }

    def construct(Class owner, Map spec) {
        def bound = boundConstructor(owner)
        def create = { constructor, List values ->
            constructor.newInstance(parameters(constructor).withIndex().collect { parameter, index ->
                convert(values[index], parameter.type, parameter.name)
            } as Object[])
        }
        if (spec['$args']) {
            List values = spec['$args']
            def fitting = owner.getConstructors().findAll { it.parameterTypes.length == values.size() }
                .sort { it == bound ? '' : it.toString() }
            if (!fitting) {
                def counts = owner.getConstructors().collect { it.parameterTypes.length }.unique().sort().join(', ')
                throw new Refusal('bad_value',
                    "${owner.getSimpleName()} takes ${counts ?: 0} arguments by position, not ${values.size()}")
            }
            def refusals = []
            for (constructor in fitting) {
                try { return create(constructor, values) } catch (Refusal refusal) { refusals << refusal }
            }
            throw refusals[0]
        }
        def required = bound ? parameters(bound)*.name : []
        def setters = boundSetters(owner).findAll { !(it.name in required) }
        refuseUnknown(spec.keySet().findAll { !it.startsWith('$') }, required + setters*.name, owner)
        def plain = bound ?: owner.getConstructors().find { !it.parameterTypes }
        // With no constructor to call, the serialiser finds a singleton such as the realm "none".
        def object = plain ? create(plain, required.collect { spec[it] }) :
            load("<o class='${owner.getName()}'/>")
        setters.findAll { spec[it.name] != null }.each {
            it.write(object, convert(spec[it.name], it.type, it.name))
        }
        owner.getMethods().findAll { annotation(it, 'PostConstruct') }.each { it.invoke(object) }
        object
    }

    void refuseUnknown(Collection names, Collection known, Class owner) {
        def stray = names.find { !(it in known) }
        if (stray == null) return
        def title = owner.getName().tokenize('.').last()
        throw new Refusal('unknown_field',
            "$title has no field '$stray'", [name: stray, known: known as List])
    }

    // As a restart would leave it: some constructors keep what they are given only in memory.
    def build(value, Class base) {
        jenkins.XSTREAM2.fromXML(jenkins.XSTREAM2.toXML(convert(value, generic().forClass(base), 'object')))
    }

    // ---- Objects to JSON

    def valueOf(object, String name) {
        def held = field(object.getClass(), name)
        // A getter may give a secret's plain text.
        if (held?.type?.getName() in [SECRET, SECRET_BYTES] && held.get(object) != null) {
            return held.get(object)
        }
        def method = getter(object.getClass(), name)
        if (method == null) return held?.get(object)
        method.accessible = true
        method.invoke(object)
    }

    boolean readable(Class owner, String name) {
        getter(owner, name) || (field(owner, name) && !Modifier.isTransient(field(owner, name).modifiers))
    }

    def describe(value, String name = '', int depth = 0) {
        if (value == null || value instanceof Boolean) return value
        if (value instanceof Number) return Double.isFinite(value.doubleValue()) ? value : value.toString()
        if (isA(value, SECRET) || isA(value, SECRET_BYTES)) return digestOf(value)
        if (value instanceof CharSequence) {
            def text = value.toString()
            boolean secret = text && name =~ /(?i)pass|secret|token|key/ && seen.containsKey(digest(text))
            return secret ? digest(text) : mask(text)
        }
        if (value instanceof Enum) return value.name()
        if (value instanceof byte[]) return ['$base64': value.encodeBase64().toString()]
        if (depth > 30) throw new Refusal('failed', "'$name' is nested too deeply to describe")
        if (value instanceof Map) {
            return value.collectEntries { key, item -> [key.toString(), describe(item, name, depth + 1)] }
        }
        if (value instanceof Collection || value.getClass().isArray()) {
            return value.collect { describe(it, name, depth + 1) }
        }
        Class owner = value.getClass()
        if (owner.getName().startsWith('java.') || isA(value, 'hudson.model.Result')) return value.toString()
        def described = ['$class': owner.getName()]
        if (symbolOf(owner)) described['$symbol'] = symbolOf(owner)
        def bound = boundConstructor(owner)
        if (!bound) return described + ['$xml': xmlOf(value)]
        (parameters(bound) + boundSetters(owner).findAll { !it.obsolete })*.name.findAll {
            readable(owner, it)
        }.each {
            try {
                described[it] = describe(valueOf(value, it), it, depth + 1)
            } catch (java.lang.reflect.InvocationTargetException ignored) {
                // Some getters work only on an object that is attached.
                described[it] = describe(field(owner, it)?.get(value), it, depth + 1)
            }
        }
        described
    }

    String typeName(wanted) { wanted.toString().replaceAll(/[\w.]+[.$]/, '') }

    Map settable(object) {
        Class owner = object.getClass()
        def current = owner.getMethods().findAll {
            !it.bridge && !Modifier.isStatic(it.modifiers) && !annotation(it, 'Deprecated')
        }.sort { it.toString() }
        def found = new TreeMap()
        current.findAll { it.name ==~ /get[A-Z].*/ && !it.parameterTypes }.each { method ->
            def name = propertyName(method)
            def held = field(owner, name)
            if (type('hudson.util.PersistedList').isAssignableFrom(method.returnType)) {
                found[name] = [type: generic().forMethodReturnType(method, owner),
                               write: { target, items -> method.invoke(target).replaceBy(items) }]
            } else if (isA(object, 'hudson.model.Descriptor') && held &&
                held.declaringClass != type('hudson.model.Descriptor') &&
                    !(held.modifiers & (Modifier.TRANSIENT | Modifier.FINAL))) {
                found[name] = setterOfField(held, owner)  // Older plugins set fields only from their form.
            }
        }
        // Of overloaded setters the last wins: the data-bound one, else the one that fits the getter.
        def rank = { method ->
            if (annotation(method, 'DataBoundSetter')) return 2
            getter(owner, propertyName(method))?.returnType == method.parameterTypes[0] ? 1 : 0
        }
        current.findAll { it.name ==~ /set[A-Z].*/ && it.parameterTypes.length == 1 }
            .findAll { readable(owner, propertyName(it)) }
            .sort(rank).each { found[propertyName(it)] = setter(it, owner) }
        if (object.is(jenkins)) found.keySet().removeAll(NOT_SETTINGS)
        found
    }

    Map converted(object, Map values, Map fields) {
        refuseUnknown(values.keySet(), fields.keySet(), object.getClass())
        values.collectEntries { name, value ->
            def given = !(value instanceof List) ? value : value.collect {
                if (!(it instanceof Map && it.containsKey('$live'))) return it
                def live = valueOf(object, name).toList()
                if (it['$live'] >= live.size()) {
                    throw new Refusal('bad_value', "'$name' has changed meanwhile")
                }
                ['$held': live[it['$live']]]
            }
            [name, convert(given, fields[name].type, name)]
        }
    }

    // ---- Verbs that read

    def verb_hello(call) {
        [version: jenkins.VERSION, user: jenkins.authentication2.name, session: jenkins.SESSION_HASH,
         groups: jenkins.authentication2.authorities*.authority,
         url: type('jenkins.model.JenkinsLocationConfiguration').get().url,
         quieting_down: jenkins.quietingDown, num_executors: jenkins.numExecutors,
         agent_port: jenkins.slaveAgentPort, agent_port_enforced: jenkins.slaveAgentPortEnforced,
         security_plugins: [jenkins.securityRealm, jenkins.authorizationStrategy].findResults {
             jenkins.pluginManager.whichPlugin(it.getClass())?.shortName
         },
         realm: named(jenkins.securityRealm), authorization: named(jenkins.authorizationStrategy),
         plugins: jenkins.pluginManager.plugins.collect { plugin(it) }]
    }

    def verb_read(call) {
        def object = lookUp(call.target)
        if (object == null) return null
        named(object) + [xml: xmlOf(object)] + (call.describe ? [arguments: describe(object)] : [:])
    }

    boolean isFolder(item) { isA(item, 'jenkins.model.DirectlyModifiableTopLevelItemGroup') }

    List declarable(group) { group.items.collectMany { isFolder(it) ? [it] + declarable(it) : [it] } }

    // A folder that was loaded from XML looks its children up case-sensitively.
    def inAnyCase(String path) {
        int cut = path.lastIndexOf('/')
        if (cut < 0) return jenkins.getItem(path)
        def group = jenkins.getItemByFullName(path.take(cut)) ?: inAnyCase(path.take(cut))
        if (!isA(group, 'hudson.model.ItemGroup')) return null
        if (!folded.containsKey(group)) {
            folded[group] = group.items.collectEntries { [it.name.toLowerCase(Locale.ROOT), it] }
        }
        group.getItem(path.drop(cut + 1)) ?: folded[group].get(path.drop(cut + 1).toLowerCase(Locale.ROOT))
    }

    def verb_items(call) {
        List wanted = call.names
        if (wanted == null) {
            wanted = declarable(jenkins)*.fullName.findAll { call.after == null || it > call.after }.sort()
        }
        def writer = serialiser('item')
        def abilities = [:].withDefault { Class owner ->
            ['isDisabled', 'supportsMakeDisabled'].collect { it in owner.getMethods()*.name }
        }
        def page = []
        long size = 0
        for (String name : wanted) {
            if (page.size() == call.limit || (call.max_chars && size >= call.max_chars)) break
            def item = jenkins.getItemByFullName(name) ?: inAnyCase(name)
            if (item == null) { page << null; continue }
            def (hasSwitch, mayLackIt) = abilities[item.getClass()]
            boolean switchable = hasSwitch && (!mayLackIt || item.supportsMakeDisabled())
            def entry = [name: item.fullName, 'class': item.getClass().getName(), folder: isFolder(item),
                         disabled: switchable ? item.isDisabled() : null, description: item.description]
            page << entry
            if (call.names == null) continue
            String xml = mask(writer.toXML(item))
            entry.digest = hmac(xml.getBytes('UTF-8'))
            if (entry.digest != call.known?.get(name)) {
                entry.xml = xml
                size += xml.length()
            }
        }
        [items: page, more: page.size() < wanted.size()]
    }

    def verb_list(call) {
        def entry = { String name, object -> [name: name, 'class': object.getClass().getName()] }
        switch (call.kind) {
            case 'users': return type('hudson.model.User').all.collect { entry(it.id, it) }
            case 'nodes': return jenkins.nodes.collect { entry(it.nodeName, it) }
            case 'settings':
                return settings().collect {
                    [name: it.getClass().getName(),
                        symbol: settingName(it), saved: it.getConfigFile().exists()]
                }
            case 'permissions':
                return type('hudson.security.Permission').all.findAll {
                    it.group.owner != type('hudson.security.Permission')
                }
                    .collect { [id: it.id, name: it.group.id + '/' + it.name, enabled: it.enabled] }
        }
        throw new Refusal('failed', "unknown kind of list '$call.kind'")
    }

    def verb_round_trip(call) {
        leavingNoTrace {
            def object = load(call.xml, call.kind)
            ['class': object.getClass().getName(), xml: xmlOf(object)]
        }
    }

    def verb_build(call) {
        leavingNoTrace {
            def object = build(call.object, baseOf(call))
            named(object) + [xml: xmlOf(object), arguments: describe(object)] +
                (call.sealed ? [sealed_xml: jenkins.XSTREAM2.toXML(object)] : [:])
        }
    }

    def verb_describe(call) {
        Class owner = classFor(call.get('class'), baseOf(call))
        def required = boundConstructor(owner) ? parameters(boundConstructor(owner)) : []
        def all = (required + boundSetters(owner).findAll { !it.obsolete }).unique { it.name }
        ['class': owner.getName(), symbol: symbolOf(owner), parameters: all.collect {
            def kinds = [it.type.resolve(Object),
                field(owner, it.name)?.type, getter(owner, it.name)?.returnType]
            [name: it.name, type: typeName(it.type), required: it.name in required*.name,
             secret: kinds.any { it?.getName() in [SECRET, SECRET_BYTES] }]
        }]
    }

    def verb_get(call) {
        def object = existing(call.target)
        def fields = settable(object)
        def asked = (call.fields ?: []) + (call.values ?: [:]).keySet()
        refuseUnknown(asked.findAll { !getter(object.getClass(), it) }, fields.keySet(), object.getClass())
        xmlOf(object)  // Notes its secrets, so that a getter's plain text is known for one.
        leavingNoTrace {
            def declared = converted(object, call.values ?: [:], fields)
            named(object) + [
                fields: fields.collectEntries { name, one -> [name, typeName(one.type)] },
                values: (asked ?: fields.keySet()).collectEntries { [it, describe(valueOf(object, it), it)] },
                declared: declared.collectEntries { name, value ->
                    boolean sealed = value instanceof String && isA(valueOf(object, name), SECRET)
                    [name, sealed ? digest(value) : describe(value, name)]
                }]
        }
    }

    def userOf(String id) { type('hudson.model.User').getById(id, false) }

    List tokensOf(user) { user.getProperty(type(TOKENS))?.tokenStore?.tokenListSortedByName?.toList() ?: [] }

    boolean holds(token, String value) {
        def plain = value.length() == 34 ? value.drop(2) : value  // A legacy token has no version.
        token.match(MessageDigest.getInstance('SHA-256').digest(plain.getBytes('US-ASCII')))
    }

    def verb_user(call) {
        def user = userOf(call.id)
        if (user == null) return null
        def details = user.getProperty(type(PASSWORD))
        def tokens = tokensOf(user)
        def checked = call.hash ? type(PASSWORD).fromHashedPassword(call.hash) : details
        [id: user.id, full_name: user.fullName, description: user.description,
         password_digest: details?.password ? digest(details.password) : null,
         token_names: tokens*.name.sort(),
         properties: (call.get('properties') ?: []).collectEntries {
             [it, type(it) ? describe(user.getProperty(type(it))) : null]
         },
         passwords: (call.passwords ?: []).collect {
             it.getBytes('UTF-8').length <= 72 && checked != null && checked.isPasswordCorrect(it)
         },
         tokens: (call.tokens ?: []).collect { value -> tokens.findAll { holds(it, value) }*.name }]
    }

    Map plugin(it) { [name: it.shortName, version: it.version, active: it.active, enabled: it.enabled] }

    File archiveOf(String name) {
        if (!(name ==~ /\w[\w.-]*/)) throw new Refusal('bad_value', "'$name' is not a plugin's short name")
        def files = ['.jpi', '.hpi'].collect { new File(jenkins.pluginManager.rootDir, name + it) }
        files.find { it.file } ?: files[0]
    }

    File disabler(File archive) { new File(archive.path + '.disabled') }

    String sha256(File file) {
        def sum = MessageDigest.getInstance('SHA-256')
        file.eachByte(1 << 16) { buffer, count -> sum.update(buffer, 0, count) }
        sum.digest().encodeHex().toString()
    }

    Map manifest(File archive) {
        def jar = null
        try {
            jar = new JarFile(archive)
            def values = jar.manifest.mainAttributes
            [name: values.getValue('Short-Name'),
                version: values.getValue('Plugin-Version')?.tokenize()?.first(),
             required_core: values.getValue('Jenkins-Version'),
             loadable: values.getValue('Support-Dynamic-Loading') != 'false' &&
                 type('hudson.lifecycle.Lifecycle').get().supportsDynamicLoad(),
             dependencies: (values.getValue('Plugin-Dependencies') ?: '').tokenize(',').collect {
                 def parts = it.trim().tokenize(':;')
                 [name: parts[0], version: parts[1], optional: it.contains('resolution:=optional')]
             }]
        } catch (IOException | NullPointerException ignored) {
            [name: null, version: null, required_core: null, loadable: false, dependencies: []]
        } finally {
            jar?.close()
        }
    }

    def verb_plugins(call) {
        def manager = jenkins.pluginManager
        def archives = (manager.rootDir.listFiles() ?: []).findAll { it.file && it.name ==~ /.+\.[jh]pi/ }
        [restart_required: jenkins.updateCenter.restartRequiredForCompletion,
         can_restart: type('hudson.lifecycle.Lifecycle').get().canRestart(),
         plugins: manager.plugins.collect {
             plugin(it) + [dependencies: it.dependencies.collect {
                 [name: it.shortName, version: it.version, optional: it.optional]
             }]
         },
         archives: archives.collectEntries { file ->
             def name = file.name[0..-5]
             def unpacked = new File(manager.workDir ?: manager.rootDir, name + '/.timestamp2')
             [name, manifest(file).subMap(['version', 'dependencies', 'loadable']) +
                 [enabled: !disabler(file).exists(), tried: unpacked.lastModified() == file.lastModified()] +
                 (name in call.checksums ? [sha256: sha256(file)] : [:])]
         },
         failed: manager.failedPlugins.findAll { !manager.getPlugin(it.name)?.active }
             .collectEntries { [it.name, (it.cause?.message ?: it.cause.toString()).take(1000)] }]
    }

    def verb_update_center(call) {
        def stale = jenkins.updateCenter.sites.findAll { call.refresh || it.data == null }
        def troubles = stale.findResults { site ->
            try {
                def result = site.updateDirectlyNow()
                result.kind.name() == 'ERROR' ? "update site '$site.id': ${result.message?.take(300)}" : null
            } catch (Exception error) {
                "update site '$site.id': ${failure(error).message}"
            }
        }
        def found = [:]
        def waiting = new LinkedList(call.names)
        while (waiting) {
            def name = waiting.poll()
            if (found.containsKey(name)) continue
            def offer = jenkins.updateCenter.getPlugin(name)
            // Without the internet the default site always fails, beside a mirror that works.
            if (offer == null && troubles) {
                throw new Refusal('failed', "'$name' was not found; " + troubles.join('; '))
            }
            def needs = { Map versions, boolean optional ->
                versions.collect { [name: it.key, version: it.value, optional: optional] }
            }
            found[name] = offer == null ? null : [
                version: offer.version, url: offer.url, required_core: offer.requiredCore,
                sha256: offer.sha256?.decodeBase64()?.encodeHex()?.toString(),
                dependencies: needs(offer.dependencies, false) + needs(offer.optionalDependencies, true)]
            if (offer != null) waiting.addAll(offer.dependencies.keySet())
        }
        found
    }

    // ---- Verbs that write

    // Saves once at the end, and not at all if the work throws.
    def savingOnce(object, Closure work) {
        def change = type('hudson.BulkChange').newInstance(object)
        try {
            def result = work()
            change.commit()
            result
        } finally {
            change.abort()
        }
    }

    def verb_set(call) {
        def object = existing(call.target)
        def fields = settable(object)
        def values = converted(object, call.values, fields)
        savingOnce(object) {
            def undo = []
            try {
                values.each { name, value ->
                    def old = valueOf(object, name)
                    if (old instanceof List) old = new ArrayList(old)
                    if (isA(old, SECRET) && fields[name].type.resolve() == String) old = old.plainText
                    fields[name].write(object, value)
                    undo.add(0, { fields[name].write(object, old) })
                }
            } catch (error) {
                undo*.call()
                throw error
            }
        }
        null
    }

    List causes(Throwable error, int depth = 20) {
        error == null || depth == 0 ? [] : [error] + causes(error.cause, depth - 1)
    }

    // Jenkins lets a token in whenever the realm cannot say whether its user exists, as after a wrong
    // bind password, which keeps out everyone else. Gives the trouble of a directory that is only away.
    String askDirectory(realm, String id) {
        try {
            realm.securityComponents.userDetails2.loadUserByUsername(id)
            null
        } catch (Exception error) {
            def said = causes(error).findAll { it instanceof NamingException }
            def away = said.find { it instanceof CommunicationException || it instanceof ServiceUnavailableException }
            if (away || !said) return away ? failure(away).message : null
            throw said.last()
        }
    }

    // This request's own login keeps Administer under any realm, so it proves nothing.
    Map logIn(login, boolean newRealm) {
        def realm = jenkins.securityRealm
        if (!login || realm.is(type('hudson.security.SecurityRealm').NO_AUTHENTICATION)) {
            return [who: jenkins.ANONYMOUS2]
        }
        def cause = ''
        try {
            def user = userOf(login.username)
            if (user?.getProperty(type(TOKENS))?.matchesPassword(login.secret)) {
                return [who: user.impersonate2(), unreachable: newRealm ? askDirectory(realm, user.id) : null]
            }
            def attempt = type(PASSWORD_LOGIN).newInstance(login.username, login.secret)
            def granted = realm.securityComponents.manager2.authenticate(attempt)
            if (granted != null) return [who: granted]
        } catch (Exception error) {
            def telling = causes(error).reverse().find { it instanceof NamingException } ?: error
            def said = telling.message ?: telling.getClass().getSimpleName()
            if (telling instanceof CommunicationException) said = 'cannot reach ' + said
            cause = ' (' + said.replace(login.secret, '(hidden)').take(200) + ')'
        }
        throw new Refusal('locked_out', "'$login.username' could not log in$cause", [reason: 'login'])
    }

    def verb_secure(call) {
        def realm = call.realm ? build(call.realm, type('hudson.security.SecurityRealm')) : null
        def strategy = call.authorization ?
            build(call.authorization, type('hudson.security.AuthorizationStrategy')) : null
        def (oldRealm, oldStrategy) = [jenkins.securityRealm, jenkins.authorizationStrategy]
        def switchTo = { newRealm, newStrategy ->
            if (realm != null) jenkins.securityRealm = newRealm
            if (strategy != null) jenkins.authorizationStrategy = newStrategy
        }
        def system = type('hudson.security.ACL').as2(type('hudson.security.ACL').SYSTEM2)
        try {
            savingOnce(jenkins) {
                try {
                    switchTo(realm, strategy)
                    def (who, unreachable) = logIn(call.login, realm != null).with { [it.who, it.unreachable] }
                    if (!jenkins.authorizationStrategy.rootACL.hasPermission2(who, jenkins.ADMINISTER)) {
                        throw new Refusal('locked_out',
                            "'$who.name' would lack Overall/Administer", [reason: 'permission'])
                    }
                    [user: who.name, unreachable: unreachable]
                } catch (Throwable error) {
                    switchTo(oldRealm, oldStrategy)
                    throw error
                }
            }
        } finally {
            system.close()
        }
    }

    def verb_set_user(call) {
        def users = type('hudson.model.User')
        def refuse = { String message -> throw new Refusal('bad_value', message) }
        if (!users.isIdOrFullnameAllowed(call.id)) refuse("Jenkins reserves the id '$call.id'")
        if (call.full_name && !users.isIdOrFullnameAllowed(call.full_name)) {
            refuse('Jenkins reserves that full name')
        }
        if (call.password && call.password.getBytes('UTF-8').length > 72) {
            refuse('a password may have 72 bytes at most')
        }
        def encoder = type('hudson.security.HudsonPrivateSecurityRealm').PASSWORD_ENCODER
        if (call.password_hash && !encoder.isPasswordHashed(call.password_hash)) {
            refuse('Jenkins does not accept that kind of password hash')
        }
        Map tokens = call.tokens ?: [:]
        if (!tokens.values().every { it == null || it ==~ /11[0-9a-f]{32}/ }) {
            refuse('an API token is 11 and 32 hex digits')
        }
        def added = (call.get('properties') ?: []).collect {
            convert(it, generic().forClass(type('hudson.model.UserProperty')), 'properties')
        }
        def details = call.password_hash ? type(PASSWORD).fromHashedPassword(call.password_hash) :
            call.password ? type(PASSWORD).fromPlainPassword(call.password) : null
        def user = users.getById(call.id, true)
        savingOnce(user) {
            if (call.full_name != null) user.fullName = call.full_name
            if (call.description != null) user.description = call.description
            added.each { user.addProperty(it) }
            if (details != null) {
                user.addProperty(details)
                // Ends the sessions that the old password began, as a change in the web UI does.
                user.getProperty(type('jenkins.security.seed.UserSeedProperty'))?.renewSeed()
            }
            if (tokens && user.getProperty(type(TOKENS)) == null) user.addProperty(type(TOKENS).newInstance())
            tokens.each { name, value ->
                def property = user.getProperty(type(TOKENS))
                def same = tokensOf(user).findAll { it.name == name }
                def kept = value ? same.find { holds(it, value) } : null
                if (value && kept == null) property.addFixedNewToken(name, value)
                same.findAll { !it.is(kept) }.each { property.revokeToken(it.uuid) }
            }
        }
        null
    }

    def verb_delete_user(call) {
        def user = userOf(call.id)
        user?.getProperty(type('jenkins.security.seed.UserSeedProperty'))?.renewSeed()
        user?.delete()
        null
    }

    def verb_install_plugin(call) {
        File archive = archiveOf(call.name)
        archive.parentFile.mkdirs()
        File fresh = File.createTempFile('jenkins-cm', '.tmp', archive.parentFile)
        try {
            if (call.data != null) {
                fresh.bytes = Base64.decoder.decode(call.data as String)
            } else {
                def download = type('hudson.ProxyConfiguration').open(new URL(call.url))
                download.readTimeout = 60000
                download.inputStream.withStream { from -> fresh.withOutputStream { it << from } }
            }
            def found = manifest(fresh) + [sha256: sha256(fresh)]
            if (call.sha256 && !found.sha256.equalsIgnoreCase(call.sha256)) {
                throw new Refusal('bad_value', "the archive's SHA-256 is $found.sha256, not $call.sha256")
            }
            if (found.name != call.name) {
                throw new Refusal('bad_value',
                    found.name ? "the archive holds '$found.name', not '$call.name'" : 'the archive is not a plugin')
            }
            if (!call.inspect) {
                // The backup is what the plugin manager's "downgrade" button puts back.
                if (archive.file) {
                    def backup = new File(archive.parentFile, call.name + '.bak')
                    Files.copy(archive.toPath(), backup.toPath(), StandardCopyOption.REPLACE_EXISTING)
                }
                Files.move(fresh.toPath(), archive.toPath(), StandardCopyOption.ATOMIC_MOVE)
            }
            found.subMap(['version', 'dependencies', 'required_core', 'sha256'])
        } finally {
            fresh.delete()
        }
    }

    def verb_load_plugins(call) {
        def manager = jenkins.pluginManager
        if (call.names.any { manager.getPlugin(it) != null || !manifest(archiveOf(it)).loadable }) {
            return [restart_required: true]
        }
        def loaded = []
        classesSought = true
        try {
            call.names.each { manager.dynamicLoad(archiveOf(it), false, loaded) }
        } finally {
            def system = type('hudson.security.ACL').as2(type('hudson.security.ACL').SYSTEM2)
            try { if (loaded) manager.start(loaded) } finally { system.close() }
        }
        [restart_required: false]
    }

    def verb_set_plugin(call) {
        File archive = archiveOf(call.name)
        if (!archive.file && call.state != 'absent') {
            throw new Refusal('not_found', "the plugin '$call.name' is not installed")
        }
        if (call.state == 'absent') Files.deleteIfExists(archive.toPath())
        if (call.state == 'disabled') disabler(archive).createNewFile()
        else Files.deleteIfExists(disabler(archive).toPath())
        null
    }

    def plain(value, int depth = 0) {
        if (value instanceof Map && depth < 30) {
            return value.collectEntries { key, item -> [key.toString(), plain(item, depth + 1)] }
        }
        if ((value instanceof Collection || value instanceof Object[]) && depth < 30) {
            return value.collect { plain(it, depth + 1) }
        }
        boolean simple = value == null || value instanceof Boolean || value instanceof Number
        simple || isA(value, SECRET) || isA(value, SECRET_BYTES) ? describe(value) : value.toString()
    }

    def verb_run(call) {
        def output = new StringWriter()
        def settings = new CompilerConfiguration().addCompilationCustomizers(
            new ImportCustomizer().addStarImports('jenkins', 'jenkins.model', 'hudson', 'hudson.model'))
        if (call.timeout) {
            settings.addCompilationCustomizers(new ASTTransformationCustomizer(groovy.transform.ThreadInterrupt))
        }
        def shell = new GroovyShell(jenkins.pluginManager.uberClassLoader,
            new Binding(out: new PrintWriter(output), args: plain(call.args)), settings)
        def outcome = [result: null, error: null].asSynchronized()
        def who = jenkins.authentication2
        def work = {
            def identity = type('hudson.security.ACL').as2(who)
            try {
                outcome.result = plain(shell.evaluate(call.script as String, 'script.groovy'))
            } catch (Throwable error) {
                def line = error.stackTrace.find { it.fileName == 'script.groovy' }?.lineNumber
                outcome.error = error.toString().trim() + (line ? " (line $line)" : '')
            } finally {
                identity.close()
            }
        }
        boolean late = false
        if (call.timeout) {
            // On a thread of its own: interrupting the request's would close its connection.
            def thread = Thread.startDaemon('jenkins-cm groovy', work)
            thread.join(Math.max(1L, (long) (call.timeout * 1000)))
            late = thread.alive
            if (late) thread.interrupt()
        } else {
            work()
        }
        [output: output.toString(), result: late ? null : outcome.result,
         error: late ? "timed out after $call.timeout s" : outcome.error, timed_out: late]
    }
}

class Refusal extends RuntimeException {
    Map details
    Refusal(String kind, String message, Map more = [:]) {
        super(message)
        details = [kind: kind, message: message] + more
    }
}
