// Reading and setting the fields of Jenkins and of its descriptors.

import java.lang.reflect.Modifier

// Setters of Jenkins that have a verb or a REST endpoint of their own, or hold no setting.
static final NOT_SETTINGS = ['securityRealm', 'authorizationStrategy', 'views',
    'nodes', 'nodeName', 'installState', 'temporaryOfflineCause']

Map settable(object) { once(['settable', object.getClass()]) { findSettable(object) } }

Map findSettable(object) {
    Class owner = object.getClass()
    def current = owner.getMethods().findAll {
        !it.bridge && !Modifier.isStatic(it.modifiers) && !annotation(it, 'Deprecated') &&
            !(it.name ==~ /[gs]etMetaClass/)  // Of a class written in Groovy.
    }.sort { it.toString() }
    def found = new TreeMap()
    current.findAll { it.name ==~ /get[A-Z].*/ && !it.parameterTypes }.each { method ->
        def name = propertyName(method)
        def held = field(owner, name)
        if (isA(object, 'hudson.model.Descriptor') && held &&
            held.declaringClass != type('hudson.model.Descriptor') &&
                !(held.modifiers & (Modifier.TRANSIENT | Modifier.FINAL))) {
            found[name] = setterOfField(held, owner)  // Older plugins set fields only from their form.
        }
    }
    selfSavingLists(owner).each { found[it.name] = it }
    // The clouds have neither getter nor setter.
    owner.getFields().findAll {
        !Modifier.isStatic(it.modifiers) && type('hudson.util.PersistedList').isAssignableFrom(it.type)
    }.each { held ->
        found[held.name] = [type: generic().forField(held, owner),
                            write: { target, items -> held.get(target).replaceBy(items) }]
    }
    // Of overloaded setters the last wins: the data-bound one, else the one that fits the getter.
    def rank = { method ->
        if (annotation(method, 'DataBoundSetter')) return 2
        getter(owner, propertyName(method))?.returnType == method.parameterTypes[0] ? 1 : 0
    }
    current.findAll { it.name ==~ /set[A-Z].*/ && it.parameterTypes.length == 1 }
        .findAll { readable(owner, propertyName(it)) }
        .sort(rank).each { found[propertyName(it)] = setter(it, owner) }
    if (!object.is(jenkins)) return found
    found.keySet().removeAll(NOT_SETTINGS)
    found + coreFields()
}

boolean isMany(value) { value instanceof Collection || value instanceof Object[] }

Map converted(object, Map values, Map fields, boolean saved = true) {
    refuseUnknown(values.keySet(), fields.keySet(), object.getClass())
    values.collectEntries { name, value ->
        // Its secrets are not in the object's XML, and a digest may stand for one.
        if (fields[name].save) describe(valueOf(object, name), name)
        def held = []
        def given = !(value instanceof List) ? value : value.collect {
            if (!(it instanceof Map && it.containsKey('$live'))) return it
            def live = valueOf(object, name).toList()
            if (it['$live'] >= live.size()) throw new Refusal('stale', "'$name' has changed meanwhile")
            held << live[it['$live']]
            ['$held': held.last()]
        }
        def asSaved = { one ->
            try {
                ['$held': !saved || held.any { it.is(one) } ? one : reloaded(one)]
            } catch (RuntimeException error) {
                throw new Refusal('bad_value', "Jenkins cannot save '$name' (${failure(error).message})")
            }
        }
        def built = convert(given, fields[name].type, name)
        built = convert(isMany(built) ? built.collect(asSaved) : asSaved(built), fields[name].type, name)
        [name, fields[name].complete?.call(built) ?: built]
    }
}

// So that a getter's plain text is known for a secret.
void noteSecrets(object) { mask(savedForm(object) ?: '') }

// Where the item that a call's `only` names is among described ones; their number if it is not.
int placeOf(List items, Map only) {
    int at = items.findIndexOf { item -> only.by.collect { item.get(it) }.find() == only.name }
    at < 0 ? items.size() : at
}

// The whole list, in which the given items stand in the place of that one.
List amongTheOthers(object, String name, List given, Map only) {
    List live = describe(valueOf(object, name), name)
    int at = placeOf(live, only)
    def kept = (0..<live.size()).collect { ['$live': it] }
    kept.take(at) + given + kept.drop(at + 1)
}

def verb_get(call) {
    def object = existing(call.target)
    def fields = settable(object)
    def asked = (call.fields ?: []) + (call.values ?: [:]).keySet()
    refuseUnknown(asked.findAll { !getter(object.getClass(), it) }, fields.keySet(), object.getClass())
    noteSecrets(object)
    leavingNoTrace {
        def declared = converted(object, call.values ?: [:], fields)
        def live = (asked ?: fields.keySet()).collectEntries { [it, valueOf(object, it)] }
        // A getter may give a set as a list or an array.
        def unordered = live.keySet().findAll {
            isMany(live[it]) && [live[it].getClass(), field(object.getClass(), it)?.type].any { it && Set.isAssignableFrom(it) }
        }
        def described = { name, value -> describe(name in unordered ? value?.toList()?.toSet() : value, name) }
        def shown = { Map built ->
            built.collectEntries { name, value ->
                [name, value instanceof String && isA(live[name], SECRET) ?
                    digestOf(type(SECRET).fromString(value)) : described(name, value)]
            }
        }
        def saved = shown(declared)
        named(object) + [
            fields: fields.collectEntries { name, one -> [name, typeName(one.type)] },
            unordered: unordered,
            values: live.collectEntries { name, held ->
                def (value, state) = [described(name, held), call.live_state?.get(name)?.fields]
                if (state) value.each { it.keySet().removeAll(state) }
                [name, call.only ? value.drop(placeOf(value, call.only)).take(1) : value]
            },
            declared: saved] + unsaved(saved) { shown(converted(object, call.values ?: [:], fields, false)) }
    }
}

// The items keep their state by name, and those that nobody declared stay in the whole list.
void writeKeepingState(object, String name, Map rule, Closure write) {
    def declared = valueOf(object, name)*.name as Set
    def before = valueOf(object, rule.among).toList()
    def states = before.collectEntries { item ->
        [item.name, rule.fields.findResults { field(item.getClass(), it) }.collectEntries { [it, it.get(item)] }]
    }
    write()
    def all = valueOf(object, rule.among)
    def settled = declared + all*.name
    all.addAll(before.findAll { !(it.name in settled) })
    all.each { item -> states[item.name]?.each { held, value -> held.set(item, value) } }
}

def openPort(object, String getters) {
    getters.tokenize('.').inject(object) { from, name -> from == null ? null : valueOf(from, name) }
}

// Asked first, since a setter closes the old port and then only logs that it has no new one.
void refuseTakenPort(int port) {
    try {
        new ServerSocket(port).close()
    } catch (IOException error) {
        throw new Refusal('bad_value', "the controller cannot open port $port ($error.message); free it, or choose another")
    }
}

// Differs after any change that a restart would keep, wherever its setter puts it.
List lasting(object) {
    [savedForm(object), savedForm(jenkins), jenkins.rootDir.listFiles().findAll { it.isFile() }.collectEntries {
        [it.name, [it.lastModified(), it.length()]]
    }]
}

boolean isBlank(value) {
    if (isA(value, SECRET)) return !value.plainText
    value instanceof String ? !value.trim() : !value
}

void assign(object, String name, value, Map setter, call, List undo) {
    def rule = call.live_state?.get(name)
    def write = { one ->
        if (rule) return writeKeepingState(object, name, rule) { setter.write(object, one) }
        withoutSaving(setter.save ? [type('hudson.BulkChange').ALL] : []) { setter.write(object, one) }
    }
    def old = valueOf(object, name)
    def (shown, stored) = [describe(old, name), lasting(object)]
    if (isMany(old)) old = convert(old.collect { ['$held': it] }, setter.type, name)
    if (isA(old, SECRET) && setter.type.resolve() == String) old = old.plainText
    // For a field that is not set, a getter may give a default or a placeholder.
    def unset = setter.read ? null : field(object.getClass(), name)?.with { it.get(object) == null ? it : null }
    undo << {
        if (describe(valueOf(object, name), name) != shown) write(old)
        unset?.set(object, null)
    }
    write(value)
    if (describe(valueOf(object, name), name) != shown && !setter.save && stored[0] && lasting(object) == stored) {
        throw new Refusal('unsaved', "Jenkins keeps '$name' only in memory, so a restart would lose it; it was not set")
    }
}

def verb_set(call) {
    def object = existing(call.target)
    def fields = settable(object)
    def locks = (call.live_state ?: [:]).values().findResults { object.hasProperty(it.lock)?.getProperty(object) }
    holding(monitorsOf(call.target) + locks) {
        def given = call.values.collectEntries { name, value ->
            [name, call.only ? amongTheOthers(object, name, value, call.only) : value]
        }
        def values = converted(object, given, fields)
        def ports = (call.ports ?: [:]).findAll { name, getters -> values[name] != null && values[name] >= 0 }
        ports.each { name, getters -> if (values[name] != openPort(object, getters)) refuseTakenPort(values[name]) }
        def global = savedForm(jenkins)
        durably([object, jenkins], { List undo ->
            values.each { name, value -> assign(object, name, value, fields[name], call, undo) }
            values.each { name, value ->
                if (!isBlank(value) && isBlank(valueOf(object, name))) {
                    throw new Refusal('bad_value', "Jenkins drops the value of '$name', so the old one was put back; its log may say why")
                }
            }
            ports.each { name, getters ->
                if (openPort(object, getters) == null) {
                    throw new Refusal('bad_value', "the controller could not open port ${values[name]}; see its log")
                }
            }
        }) { undone ->
            store(object)
            // The JDKs, for one, are set on their descriptor and kept by Jenkins.
            if (!object.is(jenkins) && (undone || savedForm(jenkins) != global)) store(jenkins)
            values.keySet().each { fields[it].save?.call() }
        }
    }
    null
}
