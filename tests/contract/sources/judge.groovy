// Configuration as Code itself: it applies a file, and exports what it then finds.
import hudson.model.*
import hudson.security.*
import java.util.regex.Matcher
import jenkins.model.*
import org.kohsuke.stapler.Stapler

def request = Stapler.currentRequest
def j = Jenkins.get()
def load = { j.pluginManager.uberClassLoader.loadClass(it) }
def casc = load('io.jenkins.plugins.casc.ConfigurationAsCode').get()
def descriptors = j.getExtensionList(Descriptor).findAll { it instanceof GlobalConfiguration || it.globalConfigPage }
def xml = { "<?xml version='1.1'?>" + it.configFile.XStream.toXML(it) }
def revealed = { String text ->
    text.replaceAll(/\{[A-Za-z0-9+\/=]{20,}\}/) { String sealed ->
        def bytes = load('com.cloudbees.plugins.credentials.SecretBytes')
        def plain = hudson.util.Secret.decrypt(sealed)?.plainText?.getBytes('UTF-8')
        plain = plain == null && bytes.isSecretBytes(sealed) ? bytes.fromString(sealed).plainData : plain
        plain == null ? sealed : "secret ${plain.encodeHex()}"
    }
}
def data
data = { node ->
    node instanceof Map ? node.collectEntries { key, item -> [key, data(item)] }.findAll { it.value != null } :
        node instanceof List ? node.collect(data) : node == null ? null : revealed(node.value ?: '')
}
def export = { String root ->
    def registry = j.getExtensionList(load('io.jenkins.plugins.casc.ConfiguratorRegistry'))[0]
    def context = load('io.jenkins.plugins.casc.ConfigurationContext').newInstance([registry] as Object[])
    casc.rootConfigurators.findAll { !root || it.name.equalsIgnoreCase(root) }.collectEntries {
        [it.name, data(it.describe(it.getTargetComponent(context), context))]
    }
}

def system = ACL.as2(ACL.SYSTEM2)
try {
    switch (request.getParameter('action')) {
        case 'isolated':
            if (!request.servletContext.getAttribute('jenkins-cm.test.settings')) {
                request.servletContext.setAttribute('jenkins-cm.test.settings',
                    [crumbs: j.crumbIssuer, tabs: j.viewsTabBar, statistics: j.noUsageStatistics,
                     protocols: j.agentProtocols.toSet(), xml: descriptors.collectEntries { [it, xml(it)] }])
            }
            print NetworkInterface.networkInterfaces.toList().every { it.loopback }
            break
        case 'restore':
            def kept = request.servletContext.getAttribute('jenkins-cm.test.settings')
            kept.xml.findAll { one, text -> xml(one) != text }.each { one, text ->
                def file = new hudson.XmlFile(one.configFile.XStream, File.createTempFile('setting', '.xml'))
                file.file.setText(text, 'UTF-8')
                file.unmarshalNullingOut(one)
                file.delete()
                one.save()
            }
            if (!(j.securityRealm instanceof HudsonPrivateSecurityRealm)) j.securityRealm = new HudsonPrivateSecurityRealm(false, false, null)
            j.crumbIssuer = kept.crumbs
            j.viewsTabBar = kept.tabs
            j.noUsageStatistics = kept.statistics
            j.agentProtocols = kept.protocols
            if (request.getParameter('open')) j.authorizationStrategy = AuthorizationStrategy.UNSECURED
            break
        case 'apply':
            def variables = new groovy.json.JsonSlurper().parseText(request.getParameter('variables'))
            variables.each { System.setProperty(it.key, it.value) }
            try {
                def text = new ByteArrayInputStream(request.getParameter('yaml').getBytes('UTF-8'))
                casc.configureWith(load('io.jenkins.plugins.casc.yaml.YamlSource').of(text))
            } catch (Throwable refusal) {
                print "refused: $refusal"
                break
            } finally {
                variables.each { System.clearProperty(it.key) }
            }
        case 'export':
            print groovy.json.JsonOutput.toJson(export(request.getParameter('root')))
            break
        case 'reload':  // What a restart does to the objects.
            j.save()
            j.reload()
            ComputerSet.monitors.replaceBy(Jenkins.XSTREAM2.fromXML(Jenkins.XSTREAM2.toXML(new ArrayList(ComputerSet.monitors))))
            print groovy.json.JsonOutput.toJson(export(request.getParameter('root')))
            break
        case 'files':
            // Lockable Resources saves a second after it is asked to, and a key is made at its first use.
            sleep 1500
            load('com.cloudbees.plugins.credentials.SecretBytes').fromBytes('x'.bytes)
            def files = []
            j.rootDir.eachFileRecurse(groovy.io.FileType.FILES) {
                if (!(it.path =~ /\/(plugins|war|logs|updates)\/|apiTokenStats/)) files << "$it ${it.lastModified()}"
            }
            print((files.sort() + User.all*.id.sort() + descriptors.collect { revealed(xml(it)) }).join('\n'))
    }
} finally {
    system.close()
}
null
