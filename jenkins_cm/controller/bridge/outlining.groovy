// Checking and describing a value without making its objects, whose constructors may have effects.

// The classes met so far. While this is set, `convert` outlines each object that it would make.
List outlined

Map outline(Class owner, List parameters, Map values) {
    outlined << owner
    def described = heading(owner)
    parameters.findAll { values[it.name] != null }.each {
        def value = convert(values[it.name], it.type, it.name)
        // Some constructors take as text what they keep as a secret.
        boolean sealed = value instanceof String && keepsSecret(owner, it.name)
        described[it.name] = sealed ? digest(value) : describe(value, it.name)
    }
    described
}

Map outlineXml(String xml, Class base, String where) {
    String markup = xml.replaceAll(/(?s)<!--.*?-->|<!\[CDATA\[.*?]]>/, '')
    def named = (markup =~ /<([\w.-]+)([^<>]*)>/).collect { whole, tag, attributes ->
        def given = attributes =~ /\sclass=["']([^"']+)/
        given ? given[0][1] : tag.replace('_-', '$').replace('__', '_')
    }
    def found = (named.take(1) + named.findAll { it.contains('.') }).unique().collect {
        classesSought = true
        jenkins.XSTREAM2.fromXML('<string/>')  // Only loading gives it the plugins' class loader.
        jenkins.XSTREAM2.mapper.realClass(it)
    }
    if (!found || !base.isAssignableFrom(found[0])) {
        throw new Refusal('bad_value', "'$where' must be XML of a ${base.getSimpleName()}, not of ${named[0]}")
    }
    outlined.addAll(found)
    ['$class': found[0].getName(), '$xml': mask(xml)]
}

Map outlineOf(value, Class base) {
    outlined = []
    try {
        def described = convert(value, generic().forClass(base), 'object')
        ['class': described['$class'], symbol: symbolOf(type(described['$class'])), arguments: described,
         plugins: outlined.collectMany { pluginsOfClass(it) }.unique()]
    } finally {
        outlined = null
    }
}
