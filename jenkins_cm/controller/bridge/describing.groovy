// Objects and classes to JSON.

import java.lang.reflect.Modifier

def valueOf(object, String name) {
    if (object.is(jenkins) && coreFields()[name]?.read) return coreFields()[name].read()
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
        boolean secret = text && name =~ secretName && seen.containsKey(digest(text))
        return secret ? digest(text) : mask(text)
    }
    if (value instanceof Enum) return value.name()
    if (value instanceof byte[]) return ['$base64': value.encodeBase64().toString()]
    if (depth > 30) throw new Refusal('failed', "'$name' is nested too deeply to describe")
    if (value instanceof Map) {
        return value.collectEntries { key, item -> [key.toString(), describe(item, name, depth + 1)] }
    }
    if (value instanceof Collection || value.getClass().isArray()) {
        def items = value.collect { describe(it, name, depth + 1) }
        return value instanceof Set ? items.sort { it instanceof String ? it : JsonOutput.toJson(it) } : items
    }
    Class owner = value.getClass()
    if (owner.getName().startsWith('java.') || isA(value, 'hudson.model.Result')) return value.toString()
    def described = heading(owner)
    def bound = boundConstructor(owner)
    if (!bound) return described + ['$xml': xmlOf(value)]
    (parameters(bound) + settersOf(owner).findAll { !it.obsolete })*.name.unique().findAll {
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

String typeName(wanted) {
    if (wanted instanceof Collection) return "List<${typeName(wanted.first())}>"
    (wanted instanceof Map ? wanted['$class'] : wanted.toString()).replaceAll(/[\w.]+[.$]/, '')
}

boolean keepsSecret(Class owner, String name, Class given = null) {
    [given, field(owner, name)?.type, getter(owner, name)?.returnType].any { it?.getName() in [SECRET, SECRET_BYTES] }
}

def verb_describe(call) {
    Class owner = classFor(call.get('class'), baseOf(call))
    def required = boundConstructor(owner) ? parameters(boundConstructor(owner)) : []
    def all = (required + settersOf(owner).findAll { !it.obsolete }).unique { it.name }
    ['class': owner.getName(), symbol: symbolOf(owner), parameters: all.collect {
        [name: it.name, type: typeName(it.type), required: it.name in required*.name,
         secret: keepsSecret(owner, it.name, it.type.resolve(Object))]
    }]
}
