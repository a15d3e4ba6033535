// What the controller is, and what it has.

def verb_hello(call) {
    [version: jenkins.VERSION, user: jenkins.authentication2.name, session: jenkins.SESSION_HASH,
     groups: jenkins.authentication2.authorities*.authority,
     url: type('jenkins.model.JenkinsLocationConfiguration').get().url,
     quieting_down: jenkins.quietingDown, num_executors: jenkins.numExecutors,
     agent_port: jenkins.slaveAgentPort, agent_port_enforced: jenkins.slaveAgentPortEnforced,
     agent_port_open: jenkins.tcpSlaveAgentListener != null,
     names_restricted: jenkins.projectNamingStrategy.getClass().getSimpleName() != 'DefaultProjectNamingStrategy',
     security_plugins: securityPlugins(), lifecycle: lifecycle(), casc: casc(),
     realm: named(jenkins.securityRealm), authorization: named(jenkins.authorizationStrategy),
     plugins: jenkins.pluginManager.plugins.collect { plugin(it) }, advisories: advisories()]
}

def verb_list(call) {
    def entry = { String name, object -> [name: name, 'class': object.getClass().getName()] }
    switch (call.kind) {
        case 'users': return type('hudson.model.User').all.collect { entry(it.id, it) }
        case 'nodes': return jenkins.nodes.collect { entry(it.nodeName, it) }
        case 'views': return jenkins.views.collect { entry(it.viewName, it) }
        case 'id_strategies':
            def realm = jenkins.securityRealm
            return [entry('users', realm.userIdStrategy), entry('groups', realm.groupIdStrategy)]
        case 'settings':
            return settings().collect {
                [name: it.getClass().getName(),
                    symbol: settingName(it), saved: it.getConfigFile().exists()]
            }
        case 'permissions':
            return type('hudson.security.Permission').all.findAll {
                it.group.owner != type('hudson.security.Permission')
            }
                .collect { [id: it.id, name: it.group.id + '/' + it.name, enabled: it.enabled] }
    }
    throw new Refusal('failed', "unknown kind of list '$call.kind'")
}
