// A write reaches the disk, or leaves nothing in memory either.

// As a restart would leave it: some constructors keep what they are given only in memory.
// Throws for what the serialiser refuses.
def reloaded(value) {
    // Only XML 1.1, which Jenkins' files declare, may refer to control characters.
    jenkins.XSTREAM2.fromXML("<?xml version='1.1' encoding='UTF-8'?>\n" + jenkins.XSTREAM2.toXML(value))
}

def withoutSaving(List objects, Closure work) {
    def changes = objects.collect { type('hudson.BulkChange').newInstance(it) }
    try { work() } finally { changes.reverse()*.abort() }
}

// A descriptor only logs a failure to save, and some save later, on another thread.
void store(object) {
    object.save()
    if (!isA(object, 'hudson.model.Descriptor')) return
    def file = object.getConfigFile()
    if (!file.file.isFile() || !file.asString().endsWith(file.getXStream().toXML(object))) file.write(object)
}

// The work changes the objects, and adds to its argument how to undo each change. If it throws, or
// they cannot be saved, all is undone: a value left in memory would pass for done in the next run,
// and might make every later save fail. `save` is told whether it runs after the undoing.
def durably(List objects, Closure work, Closure save = { undone -> objects.each { store(it) } }) {
    def undo = []
    def takeBack = { withoutSaving(objects) { undo.reverse()*.call() } }
    def result
    try {
        result = withoutSaving(objects) { work(undo) }
    } catch (Throwable error) {
        takeBack()
        throw error
    }
    try {
        save(false)
    } catch (Throwable error) {
        takeBack()
        // Of several files, the first may have been written.
        try { save(true) } catch (Exception ignored) { }
        throw new Refusal('unsaved', "Jenkins could not save it, so the change was undone (${failure(error).message})")
    }
    result
}

// Null for an object that holds a value that cannot be saved, which a write may be about to replace.
String savedForm(object) {
    try { jenkins.XSTREAM2.toXML(object) } catch (RuntimeException ignored) { null }
}

// Jenkins' own pages change the memory first, and leave it so when the save fails.
void reload(String target) {
    def (kind, name) = target.split(':', 2) as List
    String folder = kind == 'view' ? name.take(Math.max(0, name.lastIndexOf('/'))) : name
    if (kind == 'node') {
        reloadNode(name)
    } else if (folder) {
        def item = jenkins.getItemByFullName(folder)
        if (item == null) return
        def store = storeOf(folder)
        item.getConfigFile().unmarshalNullingOut(item)
        item.doReload()
        def loaded = storeOf(folder)
        // Until its first save a store is not part of its folder, and waits elsewhere.
        if (loaded != null && !item.getProperties().any { it.is(loaded) }) loaded.domainCredentialsMap = null
        shareCredentials(store, loaded)
    } else if (kind == 'store') {
        def file = storeOf('').getConfigFile()
        storeOf('').domainCredentialsMap = file.exists() ? file.read().domainCredentialsMap : null
    } else {
        reloadViews()
    }
}

void reloadNode(String name) {
    def file = type('hudson.XmlFile').newInstance(jenkins.XSTREAM2, new File(jenkins.rootDir, "nodes/$name/config.xml"))
    if (!file.exists()) return
    if (jenkins.getNode(name) == null) {
        jenkins.nodesObject.load()
    } else {
        try { jenkins.nodesObject.replaceNode(jenkins.getNode(name), file.read()) } catch (IOException ignored) { }
    }
}

// They share their file with all of Jenkins, which cannot be loaded a second time.
void reloadViews() {
    String xml = new File(jenkins.rootDir, 'config.xml').getText('UTF-8').replace('\r\n', '\n')
        .find(/(?s)\n  <views>.*?\n  <\/views>/)
    if (xml == null) return
    def saved = jenkins.XSTREAM2.fromXML("<?xml version='1.1'?>" +
        xml.replaceAll(/\n  <(\/?)views>/, '<$1list>').replaceAll(/<owner class="hudson" [^>]*\/>/, ''))
    saved.each { field(it.getClass(), 'owner').set(it, jenkins) }
    def views = field(jenkins.getClass(), 'views').get(jenkins)
    def old = new ArrayList(views)
    views.addAll(saved)
    views.removeAll(old)
}

def verb_reload(call) {
    holding(monitorsOf(call.target).findAll { it != null }) { reload(call.target) }
    null
}
