// Reading and setting the fields of Jenkins and of its descriptors.

import java.lang.reflect.Modifier

// Setters of Jenkins that have a verb or a REST endpoint of their own, or hold no setting.
static final NOT_SETTINGS = ['securityRealm', 'authorizationStrategy', 'views', 'primaryView',
    'nodes', 'nodeName', 'log', 'installState', 'temporaryOfflineCause']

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
