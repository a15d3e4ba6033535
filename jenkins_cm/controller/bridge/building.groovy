// JSON to objects. Types are Spring's ResolvableType, which works out generics.

import java.lang.reflect.Array
import java.lang.reflect.Modifier

def generic() { type('org.springframework.core.ResolvableType') }

Map reflected = [:]

// Reflection is slow in Groovy, and many objects of a request have the same class.
def once(List key, Closure work) {
    if (!reflected.containsKey(key)) reflected.put(key, work())
    reflected.get(key)
}

def boundConstructor(Class owner) {
    once(['constructor', owner]) { owner.getConstructors().find { annotation(it, 'DataBoundConstructor') } }
}

List parameters(constructor) {
    def names = once([constructor]) { type('org.kohsuke.stapler.ClassDescriptor').loadParameterNames(constructor) }
    (0..<constructor.parameterTypes.length).collect {
        [name: it < names.length ? names[it] : 'argument ' + (it + 1),
         type: generic().forConstructorParameter(constructor, it)]
    }
}

List lineage(Class owner) { owner == null ? [] : [owner] + lineage(owner.getSuperclass()) }

def field(Class owner, String name) {
    def found = once(['fields', owner]) {
        lineage(owner).reverse().collectMany { it.getDeclaredFields() as List }.collectEntries { [it.name, it] }
    }.get(name)
    if (found == null || Modifier.isStatic(found.modifiers)) return null
    found.accessible = true
    found
}

def getter(Class owner, String name) {
    def all = once(['getters', owner]) {
        owner.getMethods().toList().reverse().findAll { !it.parameterTypes && !it.bridge }
            .collectEntries { [it.name.toLowerCase(Locale.ROOT), it] }
    }
    all.get('get' + name.toLowerCase(Locale.ROOT)) ?: all.get('is' + name.toLowerCase(Locale.ROOT))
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

// Lists that have no setter, since they are changed in place.
List selfSavingLists(Class owner) {
    owner.getMethods().findAll {
        it.name ==~ /get[A-Z].*/ && !it.parameterTypes && !it.bridge && !Modifier.isStatic(it.modifiers) &&
            !annotation(it, 'Deprecated') && type('hudson.util.PersistedList').isAssignableFrom(it.returnType)
    }.sort { it.toString() }.collect { method ->
        [name: propertyName(method), type: generic().forMethodReturnType(method, owner),
         write: { object, items -> method.invoke(object).replaceBy(items) }]
    }
}

// Those that are `obsolete` are taken, and not described.
List settersOf(Class owner) { once(['setters', owner]) { findSetters(owner) } }

List findSetters(Class owner) {
    def bound = { annotation(it, 'DataBoundSetter') }
    def (marked, others) = owner.getMethods().findAll {
        it.name ==~ /set[A-Z].*/ && it.parameterTypes.length == 1 && !it.bridge && !Modifier.isStatic(it.modifiers)
    }.sort { (annotation(it, 'Deprecated') ? 'z' : 'a') + it }.split(bound)
    def all = marked.collect { setter(it, owner) + [obsolete: annotation(it, 'Deprecated') != null] } +
        lineage(owner).collectMany { it.getDeclaredFields().findAll(bound) }.collect { setterOfField(it, owner) }
    // Configuration as Code calls any setter. What one stores in a field of its own must outlast a rebuild.
    all += others.findAll { getter(owner, propertyName(it)) }.findResults { method ->
        def (one, held) = [setter(method, owner), field(owner, propertyName(method))]
        boolean old = annotation(method, 'Deprecated')
        if (held && Modifier.isTransient(held.modifiers) && !isDescribable(one.type) && !old) return null
        boolean stored = held?.type == one.type.resolve() && isValue(one.type) && !old
        stored ? one + [unbound: true] : isValue(one.type) || isDescribable(one.type) ? one + [obsolete: true] : null
    }
    all += selfSavingLists(owner).findAll { field(owner, it.name) }
    all.unique { it.name }.sort { it.name }
}

boolean isDescribable(wanted) { type('hudson.model.Describable').isAssignableFrom(wanted.resolve(Object)) }

boolean isValue(wanted) {
    Class raw = wanted.resolve(Object)
    if (Collection.isAssignableFrom(raw)) return isValue(wanted.as(Iterable).getGeneric(0))
    raw.isPrimitive() || raw.isEnum() || raw in [String, Boolean, Integer, Long] || raw.getName() == SECRET
}

def convert(value, wanted, String where) {
    if (value instanceof Map && value.containsKey('$held')) return value['$held']
    if (!generic().isInstance(wanted)) return convertToShape(value, wanted, where)
    Class raw = wanted.resolve(Object)
    def refuse = { String what -> throw new Refusal('bad_value', "'$where' must be $what", [name: where]) }
    boolean many = raw.isArray() || Collection.isAssignableFrom(raw) || raw == Iterable
    boolean isText = raw in [String, CharSequence, Object, byte[]] || raw.getName() in [SECRET, SECRET_BYTES]
    if (asCasc && !many && (value == [] || (value == '' && !isText))) value = null
    if (value == null) return raw.isPrimitive() ? Array.get(Array.newInstance(raw, 1), 0) : null
    if (value instanceof String && value ==~ DIGEST) {
        def secret = secretFor(value)
        if (raw.isInstance(secret)) return secret
        value = isA(secret, SECRET) ? secret.plainText : ['$base64': secret.plainData.encodeBase64().toString()]
    }
    boolean scalar = !(value instanceof Map || value instanceof List)
    if (raw == byte[] || raw.getName() == SECRET_BYTES) {
        if (raw != byte[] && scalar && (asCasc || raw.isSecretBytes(value.toString()))) return raw.fromString(value)
        def encoded = value instanceof Map ? value['$base64'] : null
        if (!scalar && encoded == null) refuse('text')
        byte[] bytes = scalar ? value.toString().getBytes('UTF-8') : encoded.decodeBase64()
        return raw == byte[] ? bytes : raw.fromString(bytes.encodeBase64().toString())
    }
    if (many) {
        def element = raw.isArray() ? wanted.componentType : wanted.as(Iterable).getGeneric(0)
        def items = (value instanceof List ? value : [value]).collect { convert(it, element, where) }
        if (outlined != null) return items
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
        def converter = type('org.kohsuke.stapler.Stapler').lookupConverter(raw)
        if (converter) return converter.convert(raw, text)
    }
    // A scalar is not quoted: it may be a password in the wrong position.
    if (scalar) return construct(classFor(text, raw, "'$where' names no class or symbol that fits"), [:])
    if (value['$xml'] != null) {
        if (outlined != null) return outlineXml(value['$xml'], raw, where)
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
    if (!spec['$args'] && configuratorOf(owner)) return configured(configuratorOf(owner), spec)
    def bound = boundConstructor(owner)
    def create = { constructor, List values ->
        if (outlined != null) {
            return outline(owner, parameters(constructor), [parameters(constructor)*.name, values].transpose().collectEntries())
        }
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
    def setters = settersOf(owner).findAll { !(it.name in required) }
    spec = respelt(spec, required + setters*.name)
    refuseUnknown(spec.keySet().findAll { !it.startsWith('$') }, required + setters*.name, owner)
    if (outlined != null) return outline(owner, (bound ? parameters(bound) : []) + setters, spec)
    def plain = bound ?: owner.getConstructors().find { !it.parameterTypes }
    // With no constructor to call, the serialiser finds a singleton such as the realm "none".
    def object = plain ? create(plain, required.collect { spec[it] }) :
        load("<o class='${owner.getName()}'/>")
    // Two setters may set the same thing, as `idleMinutes` and `idleMinutesStr` do.
    setters.findAll { spec[it.name] != null }.split { !(it.name in spec['$last']) }.flatten().each {
        def value = convert(spec[it.name], it.type, it.name)
        // Its getter may give a default, which is not to be stored.
        if (!it.unbound || describe(value) != describe(valueOf(object, it.name))) it.write(object, value)
    }
    owner.getMethods().findAll { annotation(it, 'PostConstruct') }.each { it.invoke(object) }
    object
}

// Configuration as Code ignores the letter case of a key.
Map respelt(Map given, Collection known) {
    !asCasc ? given : given.collectEntries { name, value ->
        [name in known ? name : known.find { it.equalsIgnoreCase(name) } ?: name, value]
    }
}

void refuseUnknown(Collection names, Collection known, Class owner) {
    def stray = names.find { !(it in known) }
    if (stray == null) return
    def title = owner.getName().tokenize('.').last()
    throw new Refusal('unknown_field',
        "$title has no field '$stray'", [name: stray, known: known as List])
}

def build(value, Class base) { reloaded(convert(value, generic().forClass(base), 'object')) }

def verb_build(call) {
    if (call.outline) return outlineOf(call.object, baseOf(call))
    leavingNoTrace {
        def made = convert(call.object, generic().forClass(baseOf(call)), 'object')
        def object = reloaded(made)
        def arguments = describe(object)
        named(object) + [xml: xmlOf(object), arguments: arguments, plugins: pluginsOf(object)] +
            unsaved(arguments) { describe(made) } +
            (call.sealed ? [sealed_xml: jenkins.XSTREAM2.toXML(object)] : [:])
    }
}
