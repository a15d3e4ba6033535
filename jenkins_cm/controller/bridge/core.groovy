// The settings of Jenkins itself that are no bean properties, or that have files of their own.

import java.util.logging.Level

// `read` stands for the getter. `save` throws if it fails, which most of Jenkins' own do not.
Map coreFields() { once(['core']) { findCoreFields() } }

Map findCoreFields() {
    def typed = { generic().forClass(type(it)) }
    def text = typed('java.lang.String')
    def logger = ['$class': 'hudson.logging.LogRecorder$Target', name: { "${it ?: ''}" as String }, level: { levelName(it) }]
    def recorder = ['$class': 'hudson.logging.LogRecorder', name: { goodName(it) }, loggers: [logger]]
    def log = ['$class': 'hudson.logging.LogRecorderManager', recorders: [recorder] as Set]
    def centre = ['$class': 'hudson.model.UpdateCenter',
                  sites: [['$class': 'hudson.model.UpdateSite', id: { goodName(it) }, url: text]]]
    def atoms = [['$class': 'hudson.model.labels.LabelAtom', name: { labelName(it) }, description: text,
                  properties: [typed('hudson.model.labels.LabelAtomProperty')]]] as Set
    def proxy = type('hudson.ProxyConfiguration')
    [
        proxy: [type: typed(proxy.getName()), write: { owner, value -> owner.proxy = value },
                save: { jenkins.proxy == null ? proxy.getXmlFile().delete() : jenkins.proxy.save() }],
        primaryView: [type: text, read: { jenkins.primaryView.viewName },
                      write: { owner, name -> owner.setPrimaryView(existing("view:$name")) }],
        log: [type: log, read: { asShape(jenkins.log, log) },
              write: { owner, value -> setRecorders(value.recorders) }, save: { saveRecorders() }],
        updateCenter: [type: centre, read: { asShape(jenkins.updateCenter, centre) },
                       write: { owner, value -> setSites(value.sites) },
                       save: { jenkins.updateCenter.getConfigFile().write(jenkins.updateCenter.sites) }],
        labelAtoms: [type: atoms, read: { asShape(labelAtoms().findAll { it.description || it.getProperties() }, atoms) },
                     write: { owner, value -> setLabelAtoms(value) },
                     save: { changedAtoms.each { it.getConfigFile().write(it) } }],
        nodeMonitors: [type: [typed('hudson.node_monitors.NodeMonitor')] as Set,
                       complete: { allMonitors(it) }, read: { allMonitors(monitors()) },
                       write: { owner, value -> monitors().replaceBy(value) },
                       save: { monitors().onModified() }]]
}

// A shape stands for a class that is not built, since it has effects or no data-bound constructor.
// It is a map of the shapes of its fields, a list or set of one shape, a type, or a check of a text.
def convertToShape(value, shape, String where) {
    if (shape instanceof Closure) return shape(convert(value, generic().forClass(String), where))
    if (shape instanceof Collection) {
        def items = (value instanceof List ? value : value ? [value] : []).collect { convert(it, shape.first(), where) }
        def names = items.findResults { it instanceof Map ? it.id ?: it.name : null }
        if (names.toSet().size() < names.size()) throw new Refusal('bad_value', "'$where' has two items of one name")
        return shape instanceof Set ? items as Set : items
    }
    if (value && !(value instanceof Map)) throw new Refusal('bad_value', "'$where' must be a mapping")
    def given = value ?: [:]
    refuseUnknown(given.keySet().findAll { !it.startsWith('$') }, shape.keySet() - '$class', type(shape['$class']))
    shape.collectEntries { name, inner -> [name, name == '$class' ? inner : convert(given.get(name), inner, name)] }
}

def asShape(value, shape) {
    if (shape instanceof Collection) return value.collect(shape instanceof Set ? [] as Set : []) { asShape(it, shape.first()) }
    if (!(shape instanceof Map)) return shape instanceof Closure ? value?.toString() : value
    shape.collectEntries { name, inner -> [name, name == '$class' ? inner : asShape(valueOf(value, name), inner)] }
}

// Each of these becomes the name of a file.
String goodName(String name) {
    try {
        jenkins.checkGoodName(name)
        name.trim()
    } catch (RuntimeException refusal) {
        throw new Refusal('bad_value', "Jenkins refuses the name of an item ($refusal.message)")
    }
}

String labelName(String name) {
    if (name?.trim() && !(name =~ /[\/\\]/)) return name
    throw new Refusal('bad_value', 'Jenkins refuses the name of an item (a label needs one with no slash)')
}

String levelName(String level) {
    try {
        Level.parse(level?.toUpperCase(Locale.ROOT) ?: 'ALL').getName()
    } catch (IllegalArgumentException ignored) {
        throw new Refusal('bad_value', "'level' must be one of OFF, SEVERE, WARNING, INFO, CONFIG, FINE, FINER, FINEST, ALL")
    }
}

// A recorder that stays keeps its records.
void setRecorders(Collection wanted) {
    jenkins.log.recorders*.loggers.flatten()*.disable()
    jenkins.log.recorders = wanted.collect { one ->
        def recorder = jenkins.log.getLogRecorder(one.name) ?: type(one['$class']).newInstance(one.name)
        recorder.loggers = one.loggers.collect { type(it['$class']).newInstance(it.name, it.level) }
        recorder
    }
    jenkins.log.recorders*.loggers.flatten()*.enable()
}

void saveRecorders() {
    jenkins.log.recorders*.save()
    def kept = jenkins.log.recorders.collect { it.name + '.xml' }
    new File(jenkins.rootDir, 'log').listFiles().findAll { it.name.endsWith('.xml') && !(it.name in kept) }.each {
        java.nio.file.Files.delete(it.toPath())
    }
}

void setSites(List wanted) {
    def centre = jenkins.updateCenter
    centre.sites.replaceBy(wanted.collect { one ->
        def live = centre.getById(one.id)
        if (live != null && live.url == one.url) return live
        def site = type(one['$class']).newInstance(one.id, one.url)
        site.getDataFile().delete()  // What another URL once offered under this id.
        site
    })
}

Set changedAtoms = []

// One that no node has is only on disk, until it is asked for.
List labelAtoms() {
    def files = new File(jenkins.rootDir, 'labels').list().findAll { it.endsWith('.xml') }
    (files.collect { it[0..-5] } + jenkins.labelAtoms*.name + changedAtoms*.name).unique().collect { jenkins.getLabelAtom(it) }
}

void setLabelAtoms(Collection wanted) {
    (labelAtoms() + wanted.collect { jenkins.getLabelAtom(it.name) }).toSet().each { atom ->
        def one = wanted.find { it.name == atom.name }
        if (one == null && !atom.description && !atom.getProperties()) return
        changedAtoms << atom
        atom.description = one?.description
        atom.getProperties().replaceBy(one?.get('properties') ?: [])
    }
}

def monitors() { type('hudson.model.ComputerSet').getMonitors() }

// Jenkins adds each one that is missing, switched off.
Set allMonitors(Collection given) {
    def missing = type('hudson.node_monitors.NodeMonitor').all().findAll { !(it.clazz in given*.getClass()) }
    (given.toList() + missing.findResults { descriptor ->
        def live = monitors().get(descriptor)
        if (live?.ignored) return live
        def made = live ? reloaded(live) : descriptor.clazz.getConstructors().find { !it.parameterTypes }?.newInstance()
        made?.ignored = true
        made
    }) as Set
}
