// Jobs and folders, in bulk.

Map folded = [:]  // folder -> its children by name, in any letter case

boolean isFolder(item) { isA(item, 'jenkins.model.DirectlyModifiableTopLevelItemGroup') }

List declarable(group) { group.items.collectMany { isFolder(it) ? [it] + declarable(it) : [it] } }

// A folder that was loaded from XML looks its children up case-sensitively.
def inAnyCase(String path) {
    int cut = path.lastIndexOf('/')
    if (cut < 0) return jenkins.getItem(path)
    def group = jenkins.getItemByFullName(path.take(cut)) ?: inAnyCase(path.take(cut))
    if (!isA(group, 'hudson.model.ItemGroup')) return null
    if (!folded.containsKey(group)) {
        folded[group] = group.items.collectEntries(new TreeMap(String.CASE_INSENSITIVE_ORDER)) { [it.name, it] }
    }
    group.getItem(path.drop(cut + 1)) ?: folded[group].get(path.drop(cut + 1))
}

def verb_items(call) {
    List wanted = call.names
    if (wanted == null) {
        wanted = declarable(jenkins)*.fullName.findAll { call.after == null || it > call.after }.sort()
    }
    def writer = serialiser('item')
    def abilities = [:].withDefault { Class owner ->
        ['isDisabled', 'supportsMakeDisabled'].collect { it in owner.getMethods()*.name }
    }
    def page = []
    long size = 0
    for (String name : wanted) {
        if (page.size() == call.limit || (call.max_chars && size >= call.max_chars)) break
        def item = jenkins.getItemByFullName(name) ?: inAnyCase(name)
        if (item == null) { page << null; continue }
        def (hasSwitch, mayLackIt) = abilities[item.getClass()]
        boolean switchable = hasSwitch && (!mayLackIt || item.supportsMakeDisabled())
        def entry = [name: item.fullName, 'class': item.getClass().getName(), folder: isFolder(item),
                     disabled: switchable ? item.isDisabled() : null, description: item.description]
        page << entry
        if (call.names == null) continue
        String xml = mask(writer.toXML(item))
        entry.digest = digestOfXml(xml)
        if (entry.digest != call.known?.get(name)) {
            entry.xml = xml
            size += xml.length()
        }
    }
    [items: page, more: page.size() < wanted.size()]
}

def verb_check_name(call) {
    try {
        jenkins.projectNamingStrategy.checkName(call.folder, call.name)
        null
    } catch (RuntimeException refusal) {
        refusal.message ?: refusal.getClass().getSimpleName()
    }
}
