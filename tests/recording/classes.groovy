// Describes each setting of a new controller, and each class that a value of ours can have.
import groovy.json.JsonOutput
import java.lang.reflect.Modifier
import org.kohsuke.stapler.Stapler

def bridge = new GroovyClassLoader(Stapler.classLoader).parseClass(Stapler.currentRequest.getParameter('source')).newInstance()
bridge.answer(Stapler.currentRequest.getParameter('payload'))
def jenkins = Jenkins.get()
def (classes, wanted, waiting) = [new TreeMap(), [] as Set, [] as LinkedList]

def want = { Class base ->
    if (base == null || base == Object || !wanted.add(base)) return
    if (!Modifier.isAbstract(base.getModifiers())) waiting << base
    waiting.addAll(bridge.descriptors()*.clazz.findAll { base.isAssignableFrom(it) && !Descriptor.isAssignableFrom(it) })
}

def kindOf
kindOf = { type ->
    if (type instanceof Closure) return [kind: 'text']
    if (type instanceof Collection) {
        def item = kindOf(type.first())
        return [kind: 'list', type: item.type ?: 'string'] + (type instanceof Set ? [unordered: true] : [:])
    }
    if (type instanceof Map) {
        def fields = type.findAll { it.key != '$class' }.collectEntries { name, inner -> [name, kindOf(inner)] }
        classes[type['$class']] = [constructor: fields.keySet(), fields: fields]
        return [kind: 'object', type: type['$class']]
    }
    Class raw = type.resolve(Object)
    if (raw.getName() == bridge.SECRET) return [kind: 'secret']
    if (raw == byte[] || raw.getName() == bridge.SECRET_BYTES) return [kind: 'bytes']
    if (raw.isArray() || Iterable.isAssignableFrom(raw)) {
        def item = raw.isArray() ? type.componentType : type.as(Iterable).getGeneric(0)
        return kindOf(Set.isAssignableFrom(raw) ? [item] as Set : [item])
    }
    if (raw in [boolean, Boolean]) return [kind: 'flag'] + (raw.isPrimitive() ? [initial: false] : [:])
    if (raw in [int, long, Integer, Long]) return [kind: 'number'] + (raw.isPrimitive() ? [initial: 0] : [:])
    if (raw.isEnum()) return [kind: 'text', choices: raw.getEnumConstants()*.name()]
    if (raw == Object || Map.isAssignableFrom(raw)) return [kind: 'data']
    if (raw.isPrimitive() || raw.getName().startsWith('java.') || raw == Result) return [kind: 'text']
    want(raw)
    [kind: 'object', type: raw.getName()]
}

// Less what is made up anew each time, or is particular to this controller.
def setInitial = { Map field, first, second ->
    def particular = [jenkins.rootDir.path, '127.0.0.1', 'localhost', '{hmac:', '$xml', 'null/']
    if (first != null && first == second && !particular.any { JsonOutput.toJson([first]).contains(it) }) field.initial = first
}

def names = { Class owner ->
    def heading = bridge.heading(owner)
    def symbols = heading['$symbol'] ? [heading['$symbol']] + (heading['$aliases'] ?: []) : []
    [plugin: jenkins.pluginManager.whichPlugin(owner)?.shortName, symbols: symbols, aliases: symbols ? [] : heading['$aliases']]
}

([jenkins] + bridge.settings()).each { object ->
    def got = bridge.verb_get([target: object.is(jenkins) ? 'jenkins' : 'extension:' + object.getClass().getName()])
    def fields = bridge.settable(object).collectEntries { name, one ->
        def field = kindOf(one.type) + (name in got.unordered ? [unordered: true] : [:])
        setInitial(field, got.get('values')[name], got.get('values')[name])
        [name, field]
    }
    def setting = object.is(jenkins) ? null : bridge.sectionOf(object) + '.' + bridge.settingName(object)
    classes[got.get('class')] = names(object.getClass()) + [setting: setting, fields: fields]
}

['hudson.security.SecurityRealm', 'hudson.security.AuthorizationStrategy', 'hudson.slaves.Cloud', 'hudson.model.JobProperty',
 'com.cloudbees.plugins.credentials.Credentials', 'com.cloudbees.hudson.plugins.folder.AbstractFolderProperty',
 'hudson.model.Node', 'hudson.model.View', 'hudson.model.UserProperty', 'jenkins.branch.BranchSource', 'jenkins.scm.api.SCMNavigator'].each { want(bridge.type(it)) }

while (waiting) {
    Class owner = waiting.pop()
    if (classes.containsKey(owner.getName())) continue
    def record = classes[owner.getName()] = names(owner)
    def bound = bridge.boundConstructor(owner)
    def required = bound ? bridge.parameters(bound) : []
    def all = (required + bridge.settersOf(owner)).unique { it.name }
    // Some constructors refuse a null name.
    def made = (1..2).collect {
        [[:], [name: 'name']].findResult([:]) { given ->
            try {
                bridge.leavingNoTrace { bridge.describe(bridge.reloaded(bridge.construct(owner, given))) } - given
            } catch (Throwable ignored) {
                null
            }
        }
    }
    record.fields = all.collectEntries { one ->
        def field = kindOf(one.type)
        if (field.kind == 'text' && bridge.keepsSecret(owner, one.name)) field = [kind: 'secret']
        setInitial(field, made[0][one.name], made[1][one.name])
        [one.name, field]
    }
    record.constructor = required*.name
    record.unreadable = all.findAll { it.obsolete || !bridge.readable(owner, it.name) }*.name
    record.obsolete = all.findAll { it.obsolete }*.name
    record.only_xml = !bound
}

classes.each { name, record ->
    def owner = bridge.type(name)
    record.bases = wanted.findAll { it != owner && it.isAssignableFrom(owner) }*.getName().sort()
}
print JsonOutput.toJson(classes.collectEntries { name, record -> [name, record.findAll { it.value }] })
