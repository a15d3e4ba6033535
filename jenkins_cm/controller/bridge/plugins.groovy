// Plugins as they run, as they lie on disk, and as update sites offer them.

import java.nio.file.Files
import java.nio.file.StandardCopyOption
import java.security.MessageDigest
import java.util.jar.JarFile

Map plugin(it) { [name: it.shortName, version: it.version, active: it.active, enabled: it.enabled] }

File archiveOf(String name) {
    if (!(name ==~ /\w[\w.-]*/)) throw new Refusal('bad_value', "'$name' is not a plugin's short name")
    def files = ['.jpi', '.hpi'].collect { new File(jenkins.pluginManager.rootDir, name + it) }
    // Jenkins goes by the name inside an archive, so one copied in as git-5.2.hpi is `git` too.
    files.find { it.file } ?: archives().find { manifest(it).name == name } ?: files[0]
}

List archives() {
    (jenkins.pluginManager.rootDir.listFiles() ?: []).findAll { it.file && it.name ==~ /.+\.[jh]pi/ }
}

// The plugins that bring an object's class, and the classes inside it.
List pluginsOf(object) {
    def stamped = (jenkins.XSTREAM2.toXML(object) =~ /<[^<>]* plugin="([^"@]+)@/).collect { it[1] }
    (pluginsOfClass(object.getClass()) + stamped).unique()
}

List pluginsOfClass(Class owner) { [jenkins.pluginManager.whichPlugin(owner)?.shortName].findAll() }

File disabler(File archive) { new File(archive.path + '.disabled') }

String sha256(File file) {
    def sum = MessageDigest.getInstance('SHA-256')
    file.eachByte(1 << 16) { buffer, count -> sum.update(buffer, 0, count) }
    sum.digest().encodeHex().toString()
}

// Before 2.449 Jenkins has no such question, and always does.
boolean loadsDynamically() {
    def lifecycle = type('hudson.lifecycle.Lifecycle').get()
    !lifecycle.respondsTo('supportsDynamicLoad') || lifecycle.supportsDynamicLoad()
}

Map manifest(File archive) {
    def jar = null
    try {
        jar = new JarFile(archive)
        def values = jar.manifest.mainAttributes
        [name: values.getValue('Short-Name'),
            version: values.getValue('Plugin-Version')?.tokenize()?.first(),
         required_core: values.getValue('Jenkins-Version'),
         loadable: values.getValue('Support-Dynamic-Loading') != 'false' && loadsDynamically(),
         dependencies: (values.getValue('Plugin-Dependencies') ?: '').tokenize(',').collect {
             def parts = it.trim().tokenize(':;')
             [name: parts[0], version: parts[1], optional: it.contains('resolution:=optional')]
         }]
    } catch (IOException | NullPointerException ignored) {
        [name: null, version: null, required_core: null, loadable: false, dependencies: []]
    } finally {
        jar?.close()
    }
}

def verb_plugins(call) {
    def manager = jenkins.pluginManager
    [restart_required: jenkins.updateCenter.restartRequiredForCompletion,
     can_restart: type('hudson.lifecycle.Lifecycle').get().canRestart(),
     plugins: manager.plugins.collect {
         plugin(it) + [dependencies: it.dependencies.collect {
             [name: it.shortName, version: it.version, optional: it.optional]
         }]
     },
     archives: archives().collectEntries { file ->
         def found = manifest(file)
         def name = found.name ?: file.name[0..-5]
         def unpacked = new File(manager.workDir ?: manager.rootDir, file.name[0..-5] + '/.timestamp2')
         [name, found.subMap(['version', 'dependencies', 'loadable']) +
             [enabled: !disabler(file).exists(), tried: unpacked.lastModified() == file.lastModified()] +
             (name in call.checksums ? [sha256: sha256(file)] : [:])]
     },
     failed: manager.failedPlugins.findAll { !manager.getPlugin(it.name)?.active }
         .collectEntries { [it.name, (it.cause?.message ?: it.cause.toString()).take(1000)] }]
}

def verb_update_center(call) {
    def stale = jenkins.updateCenter.sites.findAll { call.refresh || it.data == null }
    def troubles = stale.findResults { site ->
        try {
            def result = site.updateDirectlyNow()
            result.kind.name() == 'ERROR' ? "update site '$site.id': ${result.message?.take(300)}" : null
        } catch (Exception error) {
            "update site '$site.id': ${failure(error).message}"
        }
    }
    // Without the internet the default site always fails, beside a mirror that works.
    def found = troubles ? ['$troubles': troubles] : [:]
    def waiting = new LinkedList(call.names)
    while (waiting) {
        def name = waiting.poll()
        if (found.containsKey(name)) continue
        def offer = jenkins.updateCenter.getPlugin(name)
        def needs = { Map versions, boolean optional ->
            versions.collect { [name: it.key, version: it.value, optional: optional] }
        }
        found[name] = offer == null ? null : [
            version: offer.version, url: offer.url, required_core: offer.requiredCore,
            sha256: offer.sha256?.decodeBase64()?.encodeHex()?.toString(),
            dependencies: needs(offer.dependencies, false) + needs(offer.optionalDependencies, true)]
        if (offer != null) waiting.addAll(offer.dependencies.keySet())
    }
    found
}

def verb_install_plugin(call) {
    File archive = archiveOf(call.name)
    archive.parentFile.mkdirs()
    File fresh = File.createTempFile('jenkins-cm', '.tmp', archive.parentFile)
    try {
        if (call.data != null) {
            fresh.bytes = Base64.decoder.decode(call.data as String)
        } else {
            def download = type('hudson.ProxyConfiguration').open(new URL(call.url))
            download.readTimeout = 60000
            if (call.authorization) download.setRequestProperty('Authorization', call.authorization)
            if (download instanceof HttpURLConnection && download.responseCode != 200) {
                throw new Refusal('failed', "$download.URL.host answered the download with $download.responseCode")
            }
            download.inputStream.withStream { from -> fresh.withOutputStream { it << from } }
        }
        def found = manifest(fresh) + [sha256: sha256(fresh)]
        if (call.sha256 && !found.sha256.equalsIgnoreCase(call.sha256)) {
            throw new Refusal('bad_value', "the archive's SHA-256 is $found.sha256, not $call.sha256")
        }
        if (found.name != call.name) {
            throw new Refusal('bad_value',
                found.name ? "the archive holds '$found.name', not '$call.name'" : 'the archive is not a plugin')
        }
        if (!call.inspect) {
            // The backup is what the plugin manager's "downgrade" button puts back.
            if (archive.file) {
                def backup = new File(archive.parentFile, call.name + '.bak')
                Files.copy(archive.toPath(), backup.toPath(), StandardCopyOption.REPLACE_EXISTING)
            }
            Files.move(fresh.toPath(), archive.toPath(), StandardCopyOption.ATOMIC_MOVE)
        }
        found.subMap(['version', 'dependencies', 'required_core', 'sha256'])
    } finally {
        fresh.delete()
    }
}

def verb_load_plugins(call) {
    def manager = jenkins.pluginManager
    if (call.names.any { manager.getPlugin(it) != null || !manifest(archiveOf(it)).loadable }) {
        return [restart_required: true]
    }
    def loaded = []
    classesSought = true
    try {
        call.names.each { manager.dynamicLoad(archiveOf(it), false, loaded) }
    } finally {
        def system = type('hudson.security.ACL').as2(type('hudson.security.ACL').SYSTEM2)
        try { if (loaded) manager.start(loaded) } finally { system.close() }
    }
    [restart_required: false]
}

def verb_set_plugin(call) {
    File archive = archiveOf(call.name)
    if (!archive.file && call.state != 'absent') {
        throw new Refusal('not_found', "the plugin '$call.name' is not installed")
    }
    if (call.state == 'absent') Files.deleteIfExists(archive.toPath())
    if (call.state == 'disabled') disabler(archive).createNewFile()
    else Files.deleteIfExists(disabler(archive).toPath())
    null
}
