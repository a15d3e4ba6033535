// Objects to XML and back, by Jenkins' own serialisers.

import java.lang.reflect.Modifier
import javax.xml.transform.stream.StreamSource

static final FOLDERS = 'com.cloudbees.hudson.plugins.folder.'

def serialiser(String kind) {
    if (kind == 'item') return type('hudson.model.Items').XSTREAM2
    if (kind != 'view') return jenkins.XSTREAM2
    def own = type('hudson.util.XStream2').newInstance()
    own.omitField(type('hudson.model.View'), 'owner')
    own
}

String xmlOf(object) {
    def kind = ['Item', 'View'].find { isA(object, 'hudson.model.' + it) }?.toLowerCase()
    mask(serialiser(kind).toXML(object))
}

String digestOfXml(String xml) { hmac(xml.getBytes('UTF-8')) }

String loadable(String xml) {
    if (!classesSought) forgetMissingClasses()
    classesSought = true
    unmasked(xml.replaceFirst(/^[\s\uFEFF]+/, ''))
}

String unmasked(String xml) {
    seenAsBytes.each { place, sealed -> xml = xml.replace(place, place.take(place.indexOf('{hmac:')) + sealed) }
    xml.replaceAll(DIGEST) { String text ->
        def secret = secretFor(text)
        isA(secret, SECRET) ? secret.encryptedValue : secret.toString()
    }
}

def load(String xml, String kind = 'object') { serialiser(kind).fromXML(loadable(xml)) }

// A serialiser remembers that a class is missing, even once a plugin has brought it.
void forgetMissingClasses() {
    ['item', 'object'].each {
        serialiser(it).mapper.lookupMapperOfType(type('com.thoughtworks.xstream.mapper.CachingMapper'))?.flushCache()
    }
}

// Loading has effects: it queues scripts for approval, and reports unreadable fields.
def leavingNoTrace(Closure work, List names = preserved) {
    if (!names) {
        def unsaved = type('hudson.BulkChange').newInstance(type('hudson.BulkChange').ALL)
        try { return work() } finally { unsaved.abort() }
    }
    def keeper = type(names[0]) ? jenkins.getExtensionList(type(names[0])).find() : null
    if (keeper == null) return leavingNoTrace(work, names.tail())
    synchronized (keeper) {
        def fields = keeper.getClass().getDeclaredFields().findAll { !Modifier.isStatic(it.modifiers) }
        def held = fields.collect { it.accessible = true; it.get(keeper) }
            .collect { it instanceof Map ? it.keySet() : it }.findAll { it instanceof Collection }
        def before = held.collect { new ArrayList(it) }
        try {
            return leavingNoTrace(work, names.tail())
        } finally {
            [held, before].transpose().each { now, old ->
                if (new ArrayList(now).equals(old)) return
                now.retainAll(new HashSet(old))
                old.each { if (!now.contains(it)) now.add(it) }
            }
        }
    }
}

// Jenkins keeps the ids of a store's credentials apart only within a domain.
Map copiesOf(store, String id) {
    store.getDomainCredentialsMap().collectEntries { domain, held ->
        def found = held.find { it.respondsTo('getId') && it.getId() == id }
        found == null ? [:] : [(domain.name ?: '_'): xmlOf(found)]
    }
}

def verb_read(call) {
    def object = lookUp(call.target)
    if (object == null) return null
    String xml = xmlOf(object)
    if (call.id != null) return [copies: copiesOf(object, call.id), digest: digestOfXml(xml)]
    named(object) + [xml: xml, digest: digestOfXml(xml)] + (call.describe ? [arguments: describe(object)] : [:])
}

// A folder that names none gets the controller's default ones, but only as it joins the tree.
void fillHealthMetrics(folder) {
    if (!isA(folder, FOLDERS + 'AbstractFolder')) return
    def metrics = field(folder.getClass(), 'healthMetrics')
    if (metrics.get(folder) != null) return
    def usual = extension(FOLDERS + 'config.AbstractFolderConfiguration').healthMetrics
    metrics.set(folder, type('hudson.util.DescribableList').newInstance(folder, usual))
}

def verb_round_trip(call) {
    leavingNoTrace {
        def object = load(call.xml, call.kind)
        def base = [item: 'TopLevelItem', view: 'View', node: 'Node'][call.kind]
        if (base && !isA(object, 'hudson.model.' + base)) {
            throw new Refusal('wrong_kind', "${object.getClass().getName()} is no $call.kind")
        }
        fillHealthMetrics(object)
        ['class': object.getClass().getName(), xml: xmlOf(object)]
    }
}

// The page that takes a POST of the target's config.xml.
def pageOf(call) {
    def page = existing(call.target)
    if (call.target.startsWith('node:')) page = page.toComputer()
    if (call.target.startsWith('store:')) page = page.getStore().getStoreAction().getDomain(call.domain)
    if (call.id != null) page = page?.getCredential(call.id)
    if (page == null) throw new Refusal('not_found', "Jenkins has no page for $call.target")
    page
}

// Loading a folder makes a new store. A request that has found the old one, and waits for its
// monitor, must still add to the credentials that are saved.
void shareCredentials(before, after) {
    if (before == null || after == null || before.is(after)) return
    field(before.getClass(), 'domainCredentialsMap').set(before, after.getDomainCredentialsMap())
}

def verb_update_xml(call) {
    def (kind, name) = call.target.split(':', 2) as List
    def store = kind == 'item' ? storeOf(name) : null
    String xml = loadable(call.xml)
    def page = pageOf(call)
    try {
        page.updateByXml(kind == 'node' ?
            new ByteArrayInputStream(xml.getBytes('UTF-8')) : new StreamSource(new StringReader(xml)))
    } catch (Exception error) {
        reload(call.target)
        throw error
    } finally {
        if (store != null) shareCredentials(store, storeOf(name))
    }
    def written = verb_read([target: call.target, id: call.id])
    if (call.seal && written.xml.contains('{hmac:')) existing(call.target).save()
    written
}
