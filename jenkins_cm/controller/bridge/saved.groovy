// Which of its files Jenkins has saved. `watch` asks every few seconds, so the loops are compiled.

import groovy.transform.CompileStatic
import java.lang.reflect.Method
import java.nio.file.Files
import java.nio.file.attribute.BasicFileAttributes
import java.security.MessageDigest
import java.util.concurrent.TimeUnit

// Jenkins saves by renaming a new file, so the key differs even where the time is coarse.
@CompileStatic
String stampOf(File file) {
    try {
        BasicFileAttributes found = Files.readAttributes(file.toPath(), BasicFileAttributes)
        new StringBuilder().append(found.lastModifiedTime().to(TimeUnit.MICROSECONDS)).append(' ')
            .append(found.size()).append(' ').append(Objects.hashCode(found.fileKey())).toString()
    } catch (IOException ignored) {
        ''
    }
}

@CompileStatic
void stampItems(Object group, String prefix, Class folder, Method items, Method name, Method home, Map<String, String> stamps) {
    for (Object item : (Collection) items.invoke(group)) {
        String path = prefix.concat((String) name.invoke(item))
        stamps.put(path, stampOf(new File((File) home.invoke(item), 'config.xml')))
        if (folder.isInstance(item)) stampItems(item, path.concat('/'), folder, items, name, home, stamps)
    }
}

@CompileStatic
void stampFiles(File folder, String prefix, String pattern, Collection ignored, Map<String, String> stamps) {
    java.util.regex.Pattern wanted = java.util.regex.Pattern.compile(pattern)
    String[] names = folder.list()
    if (names == null) return
    for (String name : names) {
        if (wanted.matcher(name).matches() && !ignored.contains(name)) stamps.put(prefix.concat(name), stampOf(new File(folder, name)))
    }
}

@CompileStatic
byte[] digestOfStamps(Map<String, String> stamps) {
    MessageDigest digest = MessageDigest.getInstance('SHA-256')
    for (Map.Entry<String, String> entry : stamps.entrySet()) {
        digest.update(entry.getKey().concat('\n').concat(entry.getValue()).concat('\n').getBytes('UTF-8'))
    }
    digest.digest()
}

def verb_saved(call) {
    File root = jenkins.rootDir
    def stamps = [item: [:], node: [:], user: [:], file: new TreeMap(), plugin: new TreeMap()]
    def (group, item) = [type('hudson.model.ItemGroup'), type('hudson.model.Item')]
    // Listing items asks the authorization strategy about each, except for the system.
    def system = becomeSystem()
    try {
        stampItems(jenkins, '', type('jenkins.model.DirectlyModifiableTopLevelItemGroup'),
                   group.getMethod('getItems'), item.getMethod('getName'), item.getMethod('getRootDir'), stamps.item)
    } finally {
        system.close()
    }
    for (node in jenkins.nodes) stamps.node.put(node.nodeName, stampOf(new File(root, 'nodes/' + node.nodeName + '/config.xml')))
    for (user in type('hudson.model.User').getAll()) {
        File folder = user.getUserFolder()
        if (folder != null) stamps.user.put(user.getId(), stampOf(new File(folder, 'config.xml')))
    }
    ['', 'log/', 'labels/'].each { stampFiles(new File(root, it), it, /.*\.xml/, call.ignore ?: [], stamps.file) }
    stampFiles(jenkins.pluginManager.rootDir, '', /.*\.[jh]pi(\.disabled)?/, [], stamps.plugin)
    stamps.collectEntries { kind, own ->
        String digest = digestOfStamps(own).encodeHex()
        digest == call.known?.get(kind) ? [:] : [(kind): [digest: digest, stamps: own]]
    }
}
