// Finding classes, descriptors and targets by name.

Map<String, Class> classes = [:]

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

// How the description of an object begins: its class, and the other names of that.
Map heading(Class owner) {
    once(['heading', owner]) {
        boolean describable = type('hudson.model.Describable').isAssignableFrom(owner)
        def descriptor = describable ? jenkins.getDescriptor(owner) : null
        def own = symbols(descriptor?.getClass() ?: owner, owner).unique()
        def others = own ? own.tail() : descriptor ? shortNames(owner, descriptor.getT()).tail() : []
        ['$class': owner.getName(), '$symbol': own[0], '$aliases': others].findAll { it.value }
    } + [:]
}

// As in Configuration as Code, where `string` stands for StringCredentialsImpl.
List shortNames(Class owner, Class base) {
    def (simple, ending) = [owner, base]*.getSimpleName()
    [simple, simple - (ending + 'Impl'), simple - ending].findAll().unique().collect {
        it ==~ /[A-Z]+/ ? it.toLowerCase(Locale.ROOT) : it.uncapitalize()
    }
}

String symbolOf(Class owner) { heading(owner)['$symbol'] }

Map named(object) { ['class': object.getClass().getName(), symbol: symbolOf(object.getClass())] }

String noSuchClass(name) { "Jenkins knows no class or symbol '$name': is its plugin installed?" }

Class classFor(String name, Class base, String complaint = noSuchClass(name)) {
    def found = name.contains('.') ? type(name) : null
    if (found && base.isAssignableFrom(found)) return found
    def fitting = descriptors().findAll { base.isAssignableFrom(it.clazz) }
    found = fitting.find { name in symbols(it.getClass(), it.clazz) }?.clazz ?:
        fitting.find { (symbols(it.getClass(), it.clazz) + shortNames(it.clazz, base)).any { name.equalsIgnoreCase(it) } }?.clazz
    if (found) return found
    def known = base == Object ? [] : fitting.collect {
        symbolOf(it.clazz) ?: heading(it.clazz)['$aliases']?.first() ?: it.clazz.getName()
    }
    throw new Refusal('unknown_class', complaint, [name: name, known: known])
}

Class baseOf(call) { call.base ? classFor(call.base, Object) : Object }

List settings() {
    once(['settings']) {
        descriptors().findAll {
            isA(it, 'jenkins.model.GlobalConfiguration') || isA(it, 'hudson.tools.ToolDescriptor') ||
                it.globalConfigPage
        }
    }
}

// Where there is no symbol, as for the mailer, Configuration as Code uses the class's name.
String settingName(descriptor) {
    symbols(descriptor.getClass())[0] ?: descriptor.clazz.getSimpleName().uncapitalize()
}

// The root key under which Configuration as Code has it.
String sectionOf(descriptor) {
    Class category = descriptor.category.getClass()
    symbols(category)[0] ?: category.getSimpleName().replaceAll('Global|Configuration|Category', '').toLowerCase(Locale.ROOT)
}

def extension(String name) {
    def owner = name.contains('.') ? type(name) : null
    def found = owner == null ? null :
        descriptors().find { it.getClass() == owner } ?:
        jenkins.getExtensionList(owner).find { it.getClass() == owner } ?:
        descriptors().find { it.clazz == owner }
    if (found != null) return found
    found = settings().find { name in symbols(it.getClass()) } ?:
        settings().find { name.equalsIgnoreCase(settingName(it)) } ?:
        settings().find { one -> (symbols(one.getClass()) + settingName(one)).any { name.equalsIgnoreCase(sectionOf(one) + '.' + it) } } ?:
        descriptors().find { name in symbols(it.getClass()) }
    if (found != null) return found
    def known = settings().collect { settingName(it) }
    throw new Refusal('unknown_class', noSuchClass(name), [name: name, known: known.unique()])
}

// What holds the credentials of a folder, or with no path those of the system.
def storeOf(String path) {
    if (!path) return extension('com.cloudbees.plugins.credentials.SystemCredentialsProvider')
    def provider = type('com.cloudbees.hudson.plugins.folder.properties.FolderCredentialsProvider')
    if (provider == null) return null
    // A folder gets the property with its first credential. Until then only the store leads to it.
    def store = jenkins.getExtensionList(provider).find()?.getStore(jenkins.getItemByFullName(path))
    store == null ? null : field(store.getClass(), 'this$0').get(store)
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
        case 'store': return storeOf(name)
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
