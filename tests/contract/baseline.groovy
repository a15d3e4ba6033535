// Puts a real, disposable controller into the states that the contract tests start from.
import groovy.json.JsonSlurper
import hudson.model.*
import hudson.security.*
import jenkins.model.*
import jenkins.security.ApiTokenProperty
import org.kohsuke.stapler.Stapler

def call = new JsonSlurper().parseText(Stapler.currentRequest.getParameter('call'))
def j = Jenkins.get()
def load = { name ->
    try { j.pluginManager.uberClassLoader.loadClass(name) } catch (ClassNotFoundException e) { null }
}
def system = load('com.cloudbees.plugins.credentials.SystemCredentialsProvider')?.getInstance()

// The mark also holds the settings as they were when the controller was first seen.
def mark = new File(j.rootDir, 'jenkins-cm-disposable')
def descriptors = j.getExtensionList(Descriptor).findAll {
    it.class.name ==~ /.*(Location|Mailer.Desc|Shell.Desc|GitSCM.Desc|GitTool|Maven.Desc|Libraries|LockableResourcesManager).*/
}
if (!mark.exists()) {
    def others = User.all*.id - [call.user, 'SYSTEM']
    if (j.items || j.nodes || others || system?.credentials) {
        print 'not disposable: it holds jobs, agents, credentials or other users'
        return
    }
    mark.mkdir()
}
descriptors.each {
    def saved = new File(mark, it.class.name)
    if (!saved.exists()) new hudson.XmlFile(saved).write(it)
}
def lists = [monitors: ComputerSet.monitors, sites: j.updateCenter.sites]
lists.each { name, list ->
    if (!new File(mark, name).exists()) new hudson.XmlFile(new File(mark, name)).write(new ArrayList(list))
}

def account = { id, password ->
    def user = User.getById(id, true)
    def details = user.getProperty(HudsonPrivateSecurityRealm.Details)
    if (!details?.isPasswordCorrect(password)) j.securityRealm.createAccount(id, password)
    user
}

if (call.action == 'reset') {
    j.queue.clear()
    j.doCancelQuietDown()
    if (!(j.securityRealm instanceof HudsonPrivateSecurityRealm) || j.securityRealm.allowsSignup()) {
        j.securityRealm = new HudsonPrivateSecurityRealm(false, false, null)
    }
    def admin = account(call.user, call.password)
    admin.fullName = call.user
    admin.description = null
    def mail = load('hudson.tasks.Mailer$UserProperty')
    if (mail) admin.addProperty(mail.getConstructor(String).newInstance([null] as Object[]))
    def tokens = admin.getProperty(ApiTokenProperty)
    tokens.tokenStore.revokeAllTokens()
    tokens.addFixedNewToken('sandbox', call.token)
    admin.save()
    // A request made while the controller was open stays anonymous, so go on as the system.
    def context = ACL.as2(ACL.SYSTEM2)
    try {
        def strategy = new FullControlOnceLoggedInAuthorizationStrategy()
        strategy.allowAnonymousRead = false
        j.authorizationStrategy = strategy
        j.items.toList()*.delete()
        j.nodes.toList().each { j.removeNode(it) }
        def all = new AllView('all', j)
        j.addView(all)
        j.views.findAll { !it.is(all) }.each { j.deleteView(it) }
        j.primaryView = all
        User.all.findAll { it != admin }*.delete()
        system?.setDomainCredentialsMap([(load('com.cloudbees.plugins.credentials.domains.Domain').global()): []])
        system?.save()
        def approval = load('org.jenkinsci.plugins.scriptsecurity.scripts.ScriptApproval')?.get()
        approval?.pendingScripts?.toList()?.each { approval.denyScript(it.hash) }
        descriptors.each {
            new hudson.XmlFile(new File(mark, it.class.name)).unmarshalNullingOut(it)
            it.save()
        }
        lists.each { name, list ->
            def saved = new hudson.XmlFile(new File(mark, name))
            if (!saved.asString().endsWith(saved.XStream.toXML(new ArrayList(list)))) list.replaceBy(saved.read())
        }
        j.log.recorders.toList()*.delete()
        new File(j.rootDir, 'labels').list().each { j.getLabelAtom(it - '.xml').description = null }
        new File(j.rootDir, 'labels').deleteDir()
        j.disabledAdministrativeMonitors = [] as Set
        if (approval?.approvedSignatures) approval.approvedSignatures = [] as String[]
        if (approval?.approvedScriptHashes) approval.clearApprovedScripts()
        j.numExecutors = 2
        j.slaveAgentPort = -1
        j.systemMessage = null
        j.quietPeriod = 5
        j.scmCheckoutRetryCount = 0
        j.labelString = ''
        j.mode = Node.Mode.NORMAL
        j.disableRememberMe = false
        j.markupFormatter = null
        j.projectNamingStrategy = null
        j.clouds.clear()
        j.globalNodeProperties.clear()
        j.nodeProperties.clear()
        j.setJDKs([])
        j.proxy = null
        hudson.ProxyConfiguration.getXmlFile().delete()
        j.save()
    } finally {
        context.close()
    }
    print 'done'
} else if (call.action == 'open') {
    j.disableSecurity()
    User.all.toList()*.delete()
    j.save()
    print 'done'
} else if (call.action == 'login') {
    def entry = load('org.jenkinsci.plugins.matrixauth.PermissionEntry')
    def matrix = load('hudson.security.GlobalMatrixAuthorizationStrategy')
    def strategy = j.authorizationStrategy
    if (!matrix.isInstance(strategy)) {
        strategy = matrix.newInstance()
        (User.all*.id - call.id).each { strategy.add(Jenkins.ADMINISTER, entry.user(it)) }
    }
    Item.EXTENDED_READ.enabled = true
    call.permissions.each { name ->
        def permission = Permission.all.find { "${it.group.title.toString(Locale.ENGLISH)}/${it.name}" == name }
        strategy.add(permission, entry.user(call.id))
    }
    def user = account(call.id, call.secret)
    def token = user.getProperty(ApiTokenProperty).generateNewToken('sandbox')
    user.save()
    j.authorizationStrategy = strategy
    j.save()
    print "done ${token.plainValue}"
}
null
