// What only Configuration as Code knows: its secret sources, and plugins' own configurators.

static final CASC_PACKAGE = 'io.jenkins.plugins.casc.'

// The call's values are from a file of that plugin.
boolean asCasc

List cascExtensions(String name) { type(CASC_PACKAGE + name) ? jenkins.getExtensionList(type(CASC_PACKAGE + name)).toList() : [] }

// Not one that acts on the controller as it builds, as that of the local realm makes accounts.
def configuratorOf(Class owner) {
    if (!asCasc || outlined != null) return null
    once(['configurator', owner]) {
        if (jenkins.getExtensionList(owner) || type('hudson.security.SecurityRealm').isAssignableFrom(owner)) return null
        def own = cascExtensions('Configurator').find { it.canConfigure(owner) }
        boolean reads = type(CASC_PACKAGE + 'Configurable')?.isAssignableFrom(owner)
        own ?: reads ? cascContext().lookup(owner) : null
    }
}

def cascContext() { type(CASC_PACKAGE + 'ConfigurationContext').newInstance([cascExtensions('ConfiguratorRegistry')[0]] as Object[]) }

def configured(configurator, Map spec) {
    try {
        configurator.configure(cascNode(spec.findAll { !it.key.startsWith('$') }), cascContext())
    } catch (Exception error) {
        def stray = causes(error).find { isA(it, CASC_PACKAGE + 'UnknownAttributesException') }
        if (stray == null) throw error
        def name = stray.invalidAttribute
        throw new Refusal('unknown_field', "${configurator.target.getSimpleName()} has no field '$name'",
            [name: name, known: stray.validAttributes as List])
    }
}

def cascNode(value) {
    def node = { String name, Object... arguments -> type(CASC_PACKAGE + 'model.' + name).newInstance(arguments) }
    if (value instanceof Map) {
        return value.inject(node('Mapping')) { mapping, key, item ->
            if (item != null) mapping.put(key as String, item == [] && value.size() == 1 ? null : cascNode(item))
            mapping
        }
    }
    if (value instanceof List) return value.inject(node('Sequence')) { list, item -> list << cascNode(item) }
    node('Scalar', convert(value, generic().forClass(String), 'a value').replace('${', '^${'))
}

def secretSourceValue(String name) {
    def (prefix, rest) = name.split(':', 2) as List
    def file = rest && prefix.toLowerCase(Locale.ROOT) ==~ /(read)?file(base64)?/ ? new File(rest) : null
    if (file?.isFile()) return prefix.endsWith('64') ? file.bytes.encodeBase64().toString() : file.getText('UTF-8')
    if (rest && prefix.equalsIgnoreCase('sysProp')) return System.getProperty(rest)
    cascExtensions('SecretSource').findResult { it.reveal(name).orElse(null) }
}

def verb_variables(call) {
    cascExtensions('SecretSource')*.init()
    call.names.collectEntries { name ->
        def value = secretSourceValue(name)
        [name, value == null || call.reveal ? value : digest(value)]
    }
}

// The plugin sets an object as it was made, and that may differ from what a restart makes of it.
Map unsaved(saved, Closure describing) {
    def made = asCasc ? describing() : saved
    made == saved ? [:] : [unsaved: made]
}
