// Plugins as they run, as they lie on disk, and as update sites offer them.

import groovy.json.JsonSlurper
import java.lang.ref.SoftReference
import java.nio.file.Files
import java.nio.file.StandardCopyOption
import java.security.MessageDigest
import java.util.jar.JarFile
import java.util.regex.Pattern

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

static Map archiveSums = Collections.synchronizedMap([:])

// Under a lock each run asks for every archive's, which is hundreds of megabytes to read.
String sha256Unchanged(File file) {
    def path = file.toPath()
    def unix = path.fileSystem.supportedFileAttributeViews().contains('unix')
    def stamp = Files.readAttributes(path, unix ? 'unix:size,ino,ctime' : 'size,lastModifiedTime,creationTime')
    def known = archiveSums[file.path]
    if (known?.first() != stamp) known = archiveSums[file.path] = [stamp, sha256(file)]
    known.last()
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
         required_core: values.getValue('Jenkins-Version') ?: values.getValue('Hudson-Version'),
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
    def onDisk = archives().collectEntries { file ->
        def found = manifest(file)
        def name = found.name ?: file.name[0..-5]
        def unpacked = new File(manager.workDir ?: manager.rootDir, file.name[0..-5] + '/.timestamp2')
        [name, found.subMap(['version', 'dependencies', 'loadable', 'required_core']) +
            [enabled: !disabler(file).exists(), tried: unpacked.lastModified() == file.lastModified()] +
            (name in call.checksums ? [sha256: sha256Unchanged(file)] : [:])]
    }
    [restart_required: jenkins.updateCenter.restartRequiredForCompletion,
     can_restart: type('hudson.lifecycle.Lifecycle').get().canRestart(),
     plugins: manager.plugins.collect {
         plugin(it) + [dependencies: it.dependencies.collect {
             [name: it.shortName, version: it.version, optional: it.optional]
         }]
     },
     archives: onDisk, detached: detached(),
     advisories: advisories(call.expected ?: onDisk.collectEntries { [it.key, it.value.version] }),
     failed: manager.failedPlugins.findAll { !manager.getPlugin(it.name)?.active }
         .collectEntries { [it.name, (it.cause?.message ?: it.cause.toString()).take(1000)] }]
}

// What was once part of Jenkins itself, so that a plugin built back then may use it unasked.
List detached() {
    def rules = type('jenkins.plugins.DetachedPluginsUtil')
    def cycles = rules.BREAK_CYCLES*.tokenize()
    rules.getDetachedPlugins().collect { one ->
        [name: one.shortName, version: one.requiredVersion.toString(), split: one.splitWhen.toString() - '.*',
         not_for: cycles.findAll { it[1] == one.shortName }*.first()]
    }
}

// When Jenkins last stored a site's data, in milliseconds; 0 if it has none.
long fetchedAt(site) { new File(jenkins.rootDir, "updates/${site.id}.json").lastModified() }

// For the core, each plugin that Jenkins has loaded, and these versions. Only from the data at hand.
Map advisories(Map others = [:]) {
    def sites = jenkins.updateCenter.sites.findAll {
        try { fetchedAt(it) && it.data != null } catch (RuntimeException damaged) { false }
    }
    def loaded = jenkins.pluginManager.plugins.collectEntries { [it.shortName, it.version.tokenize()[0]] }
    def ignored = jenkins.getDescriptor('jenkins.security.UpdateSiteWarningsConfiguration').ignoredWarnings
    def number = type('hudson.util.VersionNumber')
    def listed = [] as LinkedHashSet
    def note = { String kind, String name, String version, Map more ->
        listed << [kind: kind, name: name, version: version, loaded: name == null || loaded.get(name) == version,
                   offered: name ? sites.findResult { it.getPlugin(name)?.version } : null] + more
    }
    def versions = { String name -> [loaded.get(name), others.get(name)].findAll() }
    for (site in sites) {
        for (warning in site.data.warnings) {
            String name = warning.type.name() == 'CORE' ? null : warning.component
            if (name && !(warning.isPluginWarning(name) && (loaded.containsKey(name) || others.containsKey(name)))) continue
            for (version in (name ? versions(name) : [jenkins.VERSION])) {
                if (!ignored.contains(warning.id) && warning.isRelevantToVersion(number.newInstance(version))) {
                    note('security', name, version, [id: warning.id, message: warning.message, url: warning.url])
                }
            }
        }
        for (name in loaded.keySet() + others.keySet()) {
            def notice = site.data.deprecations.get(name)
            if (notice) versions(name).each { note('deprecation', name, it, [id: null, message: null, url: notice.url]) }
        }
    }
    [fetched: sites ? sites.collect { fetchedAt(it).intdiv(1000) }.min() : null, listed: listed]
}

String server(URL url) { "$url.protocol://$url.host:${url.port < 0 ? url.defaultPort : url.port}".toLowerCase() }

String withoutLogins(String text) { text?.replaceAll('://[^/\\s]*@', '://') }

// Java ignores a login in a URL. Each one here is for its own server and no other.
Map logins(call) {
    def found = jenkins.updateCenter.sites.findAll { it.url =~ '(?i)^https?://[^/]*@' }.collectEntries {
        def pair = URLDecoder.decode(it.url.replaceFirst('^.*?://([^/]*)@.*', '$1').replace('+', '%2B'), 'UTF-8')
        [server(new URL(withoutLogins(it.url))),
         'Basic ' + Base64.encoder.encodeToString((pair.contains(':') ? pair : pair + ':').getBytes('UTF-8'))]
    }
    [call.mirror, call].findAll { it?.authorization }.each { found[server(new URL(it.url))] = it.authorization }
    found
}

// A mirror passes the site's data on as it is, since that is signed, and so with the site's own URLs.
URL mirrored(String address, Map mirror) {
    def url = new URL(withoutLogins(address))
    if (!mirror || server(url) == server(new URL(mirror.url))) return url
    def replaced = ['https://updates.jenkins.io', jenkins.updateCenter.getById('default')?.url].findAll()
    replaced.any { server(new URL(withoutLogins(it))) == server(url) } ? new URL(mirror.url + url.file) : url
}

// Redirects are followed here, so that it is this code that decides where a login goes.
void download(String address, call, OutputStream into) {
    def known = logins(call)
    URL url = mirrored(address, call.mirror)
    try {
        for (hop in 1..10) {
            def connection = type('hudson.ProxyConfiguration').open(url)
            connection.readTimeout = 60000
            if (connection instanceof HttpURLConnection) {
                connection.instanceFollowRedirects = false
                if (known[server(url)]) connection.setRequestProperty('Authorization', known[server(url)])
                int status = connection.responseCode
                if (status in [301, 302, 303, 307, 308] && connection.getHeaderField('Location')) {
                    def next = new URL(url, connection.getHeaderField('Location'))
                    connection.disconnect()
                    if (!(next.protocol in ['https', url.protocol])) {
                        throw new Refusal('failed', "$url.host redirects the download from $url.protocol to $next.protocol")
                    }
                    url = next
                    continue
                }
                if (status != 200) {
                    throw new Refusal('failed', "$url.host answered the download with $status",
                        [status: status, again: status >= 500 || status in [408, 429]])
                }
            }
            long size = connection.inputStream.withStream { type('org.apache.commons.io.IOUtils').copyLarge(it, into) }
            if (size < connection.contentLengthLong) throw new IOException('the answer was cut short')
            return
        }
    } catch (FileNotFoundException ignored) {
        throw new Refusal('failed', "there is no file $url.path", [status: 404])
    } catch (IOException error) {
        throw new Refusal('failed', "the download from $url.host failed: ${failure(error).message}",
            [again: !(error instanceof UnknownHostException)])
    }
    throw new Refusal('failed', "$url.host redirects the download too often")
}

String downloadText(String address, call) {
    def bytes = new ByteArrayOutputStream()
    download(address, call, bytes)
    bytes.toString('UTF-8')
}

// Jenkins cannot renew such a site's data by itself.
boolean needsHelp(site, call) {
    (call.mirror && site.id == 'default') || logins(call).containsKey(server(new URL(withoutLogins(site.url))))
}

// As Jenkins does it, with its check of the signature.
def renew(site, call) {
    if (!needsHelp(site, call)) return site.updateDirectlyNow()
    def query = "id=${URLEncoder.encode(site.id, 'UTF-8')}&version=${URLEncoder.encode(jenkins.VERSION, 'UTF-8')}"
    String text = downloadText(site.url + (site.url.contains('?') ? '&' : '?') + query, call)
    if (!text.contains('"updateCenterVersion"')) throw new Refusal('failed', "the answer is not an update site's data")
    def store = type('hudson.model.UpdateSite').getDeclaredMethod('updateData', String, Boolean.TYPE)
    store.accessible = true
    store.invoke(site, text.substring(text.indexOf('{'), text.lastIndexOf('}') + 1),
        type('hudson.model.DownloadService').signatureCheck)
}

Map release(entry, List dependencies) {
    [version: entry.version, url: withoutLogins(entry.url), required_core: entry.requiredCore,
     sha256: entry.sha256?.decodeBase64()?.encodeHex()?.toString(), dependencies: dependencies]
}

def verb_update_center(call) {
    long dayAgo = System.currentTimeMillis() - 86400000
    def troubles = jenkins.updateCenter.sites.findResults { site ->
        try {
            if (!call.refresh && site.data != null && !(needsHelp(site, call) && fetchedAt(site) < dayAgo)) return null
            def result = renew(site, call)
            result.kind.name() == 'ERROR' ? "update site '$site.id': ${withoutLogins(result.message)?.take(300)}" : null
        } catch (Exception error) {
            "update site '$site.id': ${withoutLogins(failure(error).message as String)}"
        }
    }
    // Without the internet the default site always fails, beside a mirror that works.
    def found = troubles ? ['$troubles': troubles] : [:]
    def waiting = new LinkedList(call.names)
    while (waiting) {
        def name = waiting.poll()
        if (found.containsKey(name)) continue
        def offer = jenkins.updateCenter.getPlugin(name)
        found[name] = null
        if (offer == null) continue
        def needs = { Map versions, boolean optional ->
            versions.collect { [name: it.key, version: it.value, optional: optional] }
        }
        // Jenkins has added these to what the site lists.
        def implied = type('jenkins.plugins.DetachedPluginsUtil').getImpliedDependencies(offer.name, offer.requiredCore)
        def listed = offer.dependencies.findAll { one -> !implied.any { it.shortName == one.key && it.version == one.value } }
        found[name] = release(offer, needs(listed, false) + needs(offer.optionalDependencies, true))
        waiting.addAll(offer.dependencies.keySet())
    }
    found
}

static SoftReference releaseLists = new SoftReference(null)

// A site's plugin-versions.json and where it is, or null. The public one is large, so a run fetches it once.
Map releaseList(site, call) {
    def kept = releaseLists.get()
    if (kept?.run != call.run) releaseLists = new SoftReference(kept = [run: call.run, sites: [:]])
    if (!kept.sites.containsKey(site.url)) {
        kept.sites[site.url] = ['', 'current/', '../current/'].findResult { folder ->
            def url = new URL(new URL(withoutLogins(site.url)), folder + 'plugin-versions.json')
            try {
                url.path.contains('/../') ? null : [url: url, text: downloadText(url.toString(), call)]
            } catch (Refusal refusal) {
                if (!(refusal.details.status in [401, 403, 404])) throw refusal
            }
        }
    }
    kept.sites[site.url]
}

def verb_releases(call) {
    def sites = jenkins.updateCenter.sites.toList()
    def offering = sites.find { it.getPlugin(call.name) != null }
    (offering ? [offering] : sites.findAll { it.data != null }).findResult([]) { site ->
        def list = releaseList(site, call)
        // Parsing all of it would take many times its size. Two closing braces in a row end a plugin.
        def part = Pattern.compile(/"${Pattern.quote(call.name)}"\s*:\s*(\{.*?\}\s*\})/, Pattern.DOTALL).matcher(list?.text ?: '')
        if (!part.find()) return null
        new JsonSlurper().parseText(part.group(1)).values().findAll { !call.version || it.version == call.version }.collect { one ->
            release(one, one.dependencies.collect { [name: it.name, version: it.version, optional: "$it.optional" == 'true'] }) +
                [url: withoutLogins(new URL(list.url, one.url).toString())]
        }
    }
}

def verb_install_plugin(call) {
    File archive = archiveOf(call.name)
    archive.parentFile.mkdirs()
    File fresh = File.createTempFile('jenkins-cm', '.tmp', archive.parentFile)
    try {
        if (call.data != null) fresh.bytes = Base64.decoder.decode(call.data as String)
        else fresh.withOutputStream { download(call.url, call, it) }
        def found = manifest(fresh) + [sha256: sha256(fresh)]
        if (call.sha256 && !found.sha256.equalsIgnoreCase(call.sha256)) {
            throw new Refusal('bad_value', "the archive's SHA-256 is $found.sha256, not $call.sha256",
                [again: call.data == null])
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
        def system = becomeSystem()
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
