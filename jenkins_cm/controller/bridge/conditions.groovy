// A call that is made only while its targets are as they were read.

// The monitors that Jenkins' own forms hold while they change a target, the outermost first.
List monitorsOf(String target) {
    def (kind, name) = target.split(':', 2) as List
    switch (kind) {
        case 'realm':
        case 'authorization': return [extension('hudson.security.GlobalSecurityConfiguration')]
        case 'extension': return [jenkins, lookUp(target)]
        // A folder's store takes its own monitor, and then the folder's to save it.
        case 'item': return [storeOf(name), lookUp(target)]
    }
    [lookUp(target)]
}

def holding(List monitors, Closure work) {
    if (!monitors) return work()
    synchronized (monitors[0]) { return holding(monitors.tail(), work) }
}

// Nodes are replaced and saved under the queue's lock, and under no monitor.
def holdingQueue(Closure work) {
    def result = null
    type('hudson.model.Queue').getMethod('withLock', Runnable).invoke(null, [{ -> result = work() }] as Object[])
    result
}

boolean isUnchanged(Map condition) {
    def object = lookUp(condition.target)
    if (object == null) return false
    if (condition.get('values') == null) return digestOfXml(xmlOf(object)) == condition.digest
    if (!condition.get('values')) return true
    def now = verb_get([target: condition.target, fields: condition.get('values').keySet() as List,
                        live_state: condition.live_state, only: condition.only])
    new JsonSlurper().parseText(JsonOutput.toJson(now.get('values'))) == condition.get('values')
}

def ifUnchanged(List conditions, Closure work) {
    if (!conditions) return work()
    def checked = {
        def changed = conditions.find { !isUnchanged(it) }
        if (changed) throw new Refusal('stale', "$changed.target has changed since it was read")
        seen = [:]
        work()
    }
    def (nodes, others) = conditions*.target.split { it.startsWith('node:') }
    def locked = { holding(others.collectMany { monitorsOf(it) }.findAll { it != null }, checked) }
    nodes ? holdingQueue(locked) : locked()
}
