// What the next start needs, and what it will do.

static final CASC = 'io.jenkins.plugins.casc.ConfigurationAsCode'

Map securityPlugins() {
    def needs = [realm: pluginsOf(jenkins.securityRealm), authorization: pluginsOf(jenkins.authorizationStrategy)]
    needs.values().flatten().collectEntries { name -> [name, needs.keySet().findAll { name in needs[it] }] }
}

Map lifecycle() {
    def current = type('hudson.lifecycle.Lifecycle').get()
    def supervisor = isA(current, 'hudson.lifecycle.SystemdLifecycle') ? 'systemd' :
        System.getenv('KUBERNETES_SERVICE_HOST') ? 'kubernetes' : null
    [exits: isA(current, 'hudson.lifecycle.ExitLifecycle'), supervisor: supervisor]
}

// What Configuration as Code will set at the next start: keys and users' ids, and no other value.
Map casc() {
    def wrapper = jenkins.pluginManager.getPlugin('configuration-as-code')
    if (!wrapper?.active || !wrapper.enabled || !archiveOf(wrapper.shortName).file) return null
    def (keys, users, unread) = [new TreeSet(), new TreeSet(), 0]
    def attempt = { Closure work -> try { work() } catch (Exception | LinkageError ignored) { unread++ } }
    attempt {
        def plugin = type(CASC).get()
        plugin.getStandardConfig().each { String source ->
            attempt {
                // A source on another server is not fetched, and so counts as unread.
                def path = source.startsWith('file:') ? new File(new URI(source)).path : source
                plugin.configs(path).each { file -> attempt { readCasc(file.toFile(), keys, users) } }
            }
        }
    }
    keys || unread ? [keys: keys as List, users: users as List, unread: unread] : null
}

void readCasc(File file, Set keys, Set users) {
    def options = type('org.yaml.snakeyaml.LoaderOptions').newInstance()
    def safely = type('org.yaml.snakeyaml.constructor.SafeConstructor').newInstance(options)
    def root = type('org.yaml.snakeyaml.Yaml').newInstance(safely).load(file.getText('UTF-8'))
    def entries = { it instanceof Map ? it : [:] }
    entries(root).each { first, section ->
        keys << "$first".toString()
        entries(section).each { second, fields ->
            keys << "$first.$second".toString()
            entries(fields).each { third, value -> keys << "$first.$second.$third".toString() }
        }
    }
    def accounts = ['jenkins', 'securityRealm', 'local', 'users'].inject(root) { at, key -> entries(at)[key] }
    if (accounts instanceof List) users.addAll(accounts.findResults { entries(it).id?.toString() })
}
