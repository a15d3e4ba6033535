// The Job DSL plugin's own loader, with each of its writes turned into a note.

import groovy.transform.CompileStatic
import groovy.transform.ThreadInterrupt
import hudson.BulkChange
import hudson.model.AbstractItem
import hudson.security.ACL
import hudson.util.Secret
import java.lang.reflect.Method
import javaposse.jobdsl.dsl.*
import javaposse.jobdsl.plugin.*
import jenkins.model.Jenkins
import org.codehaus.groovy.control.CompilerConfiguration
import org.codehaus.groovy.control.MultipleCompilationErrorsException
import org.codehaus.groovy.control.customizers.ASTTransformationCustomizer
import org.codehaus.groovy.runtime.InvokerHelper
import org.codehaus.groovy.runtime.MetaClassHelper
import org.jenkinsci.plugins.scriptsecurity.sandbox.RejectedAccessException
import org.jenkinsci.plugins.scriptsecurity.sandbox.Whitelist
import org.jenkinsci.plugins.scriptsecurity.sandbox.groovy.ClassLoaderWhitelist
import org.jenkinsci.plugins.scriptsecurity.sandbox.groovy.GroovySandbox
import org.jenkinsci.plugins.scriptsecurity.sandbox.whitelists.ProxyWhitelist
import org.jenkinsci.plugins.scriptsecurity.sandbox.whitelists.StaticWhitelist
import org.jenkinsci.plugins.scriptsecurity.scripts.ScriptApproval
import org.kohsuke.groovy.sandbox.GroovyInterceptor
import org.kohsuke.groovy.sandbox.impl.Checker

// One call of the verb.
class Rendering {
    Map call
    Closure leavingNoTrace
    Map answer = [items: [], views: [], queued: [], unmanaged: [], warnings: [], missing: [], environment: [:], fault: null]
    volatile int current
    Map<String, String> helpers = [:]  // as a class loader asks for it -> its key in the call's `helpers`
    private final caller = Jenkins.getAuthentication2()

    Rendering(Map call, Closure leavingNoTrace) {
        this.call = call
        this.leavingNoTrace = leavingNoTrace
    }

    // On a thread of its own: interrupting the request's would close its connection.
    Map within(double seconds) {
        def thread = Thread.startDaemon('jenkins-cm job dsl') { render() }
        thread.join(Math.max(1L, (long) (seconds * 1000)))
        if (!thread.alive) return answer
        def late = place(thread.stackTrace) + [kind: 'timeout']
        for (int tries = 0; tries < 20 && thread.alive; tries++) {
            thread.interrupt()
            thread.join(100)
        }
        [items: [], views: [], missing: new ArrayList(answer.missing), environment: [:], fault: late + [running: thread.alive]]
    }

    private void render() {
        // The whitelist has methods that act with the rights of whoever calls them.
        def identity = ACL.as2(call.sandbox ? Jenkins.ANONYMOUS2 : caller)
        def unsaved = new BulkChange(BulkChange.ALL)
        def loader = new Loader(this)
        try {
            loader.runScripts(call.scripts.withIndex().collect { script, int number ->
                current = number
                URL[] roots = script.classpath.collect { new URL('file', null, "/$it/") }
                new ScriptRequest(script.text != null ? script.text : fetched(script), roots, false, script.name)
            })
        } catch (Throwable error) {
            answer.fault = [script: current, kind: 'failed', message: error.getClass().getName()]
            try { answer.fault = fault(error) } catch (Throwable ignored) { }  // It may be the script's own class.
        } finally {
            loader.leaveSandbox()
            loader.releaseClasses()
            unsaved.abort()
            identity.close()
        }
        if (!call.sandbox) noteEnvironment()
    }

    // Whoever may only write sandboxed scripts must not have any file or address read as one.
    private String fetched(Map script) {
        URL url = script.url ? new URL(script.url) : new File(script.file).canonicalFile.toURI().toURL()
        if (call.sandbox && !(url.path.endsWith('.groovy') && (script.file || url.protocol in ['http', 'https']))) {
            throw new Stop('unfetched', '')
        }
        try {
            def connection = url.openConnection()
            connection.connectTimeout = connection.readTimeout = 30000
            if (connection instanceof HttpURLConnection) {
                connection.instanceFollowRedirects = !call.sandbox
                if (connection.responseCode != 200) throw new Stop('unreadable', "status $connection.responseCode")
            }
            connection.inputStream.getText('UTF-8').replaceFirst('^\\x{FEFF}', '')
        } catch (IOException error) {
            throw new Stop('unreadable', error.getClass().getSimpleName())
        }
    }

    // Those of its values that are in the answer anyway, so that the caller can hide the secret ones.
    private void noteEnvironment() {
        String all = ((answer.items + answer.views).collect { it.name + it.xml } + answer.warnings + answer.fault).join('\n')
        answer.environment = System.getenv().findAll { name, value ->
            value && (all.contains(value) || all.contains(groovy.xml.XmlUtil.escapeXml(value)))
        }
    }

    def asCaller(Closure work) {
        def identity = ACL.as2(caller)
        try { return work() } finally { identity.close() }
    }

    String fullName(String name) {
        def steps = name.startsWith('/') ? [] : (call.relative_to ?: '').tokenize('/')
        name.tokenize('/').each { it == '..' && steps ? steps.remove(steps.size() - 1) : it == '.' ?: steps << it }
        steps.join('/')
    }

    Map here() { place(new Throwable().stackTrace) }

    // The line of the script, and that of a helper class if the script is inside one.
    @CompileStatic
    Map place(StackTraceElement[] frames) {
        Map<String, Object> found = [script: (Object) current]
        String own = ((Map) ((List) call.get('scripts')).get(current)).get('name')
        for (StackTraceElement frame : frames) {
            if (frame.lineNumber < 1 || frame.className.startsWith('javaposse.jobdsl.')) continue
            String folder = frame.className.substring(0, frame.className.lastIndexOf('.') + 1).replace('.', '/')
            String helper = helpers.get(folder + frame.fileName)
            if (helper == null && frame.fileName == own) {
                found.put('line', frame.lineNumber)
                break
            }
            if (helper != null && !found.containsKey('helper')) found.put('helper', [helper, frame.lineNumber])
        }
        found
    }

    private Map fault(Throwable error) {
        List<Throwable> chain = [error]
        while (chain.size() < 20 && chain[-1].cause) chain << chain[-1].cause
        def compiling = chain.find { it instanceof MultipleCompilationErrorsException }
        if (compiling) return syntaxFault(compiling.errorCollector)
        def cause = chain.find { it instanceof Stop || it instanceof RejectedAccessException } ?: chain[-1]
        def places = chain.reverse().collect { place(it.stackTrace) }
        (places.find { it.line } ?: places[0]) + described(cause)
    }

    private Map syntaxFault(errors) {
        def syntax = errors.getSyntaxError(0)
        if (syntax == null) return [script: current] + described(errors.getException(0) ?: new Stop('failed', 'it does not compile'))
        def helper = helpers.find { name, key -> syntax.sourceLocator?.endsWith(':/' + name) }?.value
        (helper ? [helper: [helper, syntax.line]] : [line: syntax.line]) + [script: current, message: syntax.originalMessage,
            kind: syntax.originalMessage.startsWith('unable to resolve class') ? 'class' : 'failed']
    }

    private static Map described(Throwable error) {
        if (error instanceof Stop) return [kind: error.kind, message: error.message]
        if (error instanceof MissingPropertyException && [Script, Binding, Context].any { it.isAssignableFrom(error.type ?: Object) }) {
            return [kind: 'variable', message: error.property]
        }
        if (error instanceof SecurityException) return [kind: 'rejected', message: (error instanceof RejectedAccessException ? error.signature : null) ?: error.message]
        // The plugin starts with a place of its own, and Groovy quotes the arguments of a call.
        String text = (error.message ?: '').replaceFirst(/^\((unknown source|[^()]*, line \d+)\) /, '')
        text = text.replaceFirst(/(?s) values: .*?(?=\nPossible solutions|\z)/, '').take(1000)
        if (error instanceof MissingMethodException) return [kind: 'method', message: text]
        if (error instanceof DslException && text.contains(' needs to be ')) return [kind: 'plugin', message: text]
        [kind: 'failed', message: error instanceof DslException ? text : "${error.getClass().getSimpleName()}: $text" as String]
    }
}

// A fault that the caller has words for.
class Stop extends RuntimeException {
    String kind
    Stop(String kind, String message) {
        super(message)
        this.kind = kind
    }
}

// A script can reach this, and have its properties written as JSON. So it has none of its own.
class Management extends JenkinsJobManagement {
    private final Rendering rendering
    private final Map<String, String> rendered = [:]
    private List<String> liveJobs

    Management(Rendering rendering) {
        super(new PrintStream(OutputStream.nullOutputStream()), [:], null, null, LookupStrategy.JENKINS_ROOT)
        this.rendering = rendering
    }

    Map<String, Object> getParameters() {
        def script = rendering.call.scripts[rendering.current]
        (rendering.call.sandbox ? [:] : System.getenv()) + rendering.call.variables + script.variables
    }

    Map noted(Item item) {
        validateNameArg(item.name)
        String name = rendering.fullName(item.name), xml = item.xml
        rendered[name.toLowerCase(Locale.ROOT)] = xml
        // Extensions keep here what they write once the item is saved, as promotions do.
        def sessions = JenkinsJobManagement.getDeclaredField('environments')
        sessions.accessible = true
        [name: name, xml: xml, previous: previous(item), more: sessions.get(this).get(item)?.size() as boolean]
    }

    private List previous(Item item) {
        if (!(item instanceof Job) || item.previousNamesRegex == null) return []
        if (liveJobs == null) liveJobs = rendering.asCaller { Jenkins.get().getAllItems(hudson.model.Job)*.fullName }
        String folder = rendering.fullName('.')
        def pattern = ~item.previousNamesRegex
        liveJobs.findAll { pattern.matcher(folder && it.startsWith(folder + '/') ? it.substring(folder.length() + 1) : it).matches() }
    }

    String getConfig(String path) {
        String name = rendering.fullName(path), own = rendered[name.toLowerCase(Locale.ROOT)]
        if (own != null) return own
        if (rendering.call.sandbox && !rendering.call.templates.any { name.equalsIgnoreCase(it) }) throw new Stop('unlisted', name)
        def live = rendering.asCaller { Jenkins.get().getItemByFullName(name, AbstractItem) }
        if (live == null) throw new Stop('template', name)
        live.getConfigFile().asString()
    }

    InputStream streamFileInWorkspace(String path) {
        def content = rendering.call.workspace.get(path)
        if (content instanceof String) return new ByteArrayInputStream(content.getBytes('UTF-8'))
        if (content?.base64 != null) return new ByteArrayInputStream(content.base64.decodeBase64())
        if (content != null) throw new DslScriptException(content.error)
        // What comes of this call is thrown away. Where it can do no harm it goes on, to find the other files.
        rendering.answer.missing << path
        if (!rendering.call.sandbox) throw new Stop('failed', 'a file was not sent')
        new ByteArrayInputStream(new byte[0])
    }

    String readFileInWorkspace(String path) { streamFileInWorkspace(path).getText('UTF-8') }

    String readFileInWorkspace(String job, String path) {
        if (rendering.call.sandbox) throw new Stop('rejected', "reading another job's workspace")
        super.readFileInWorkspace(job, path)
    }

    // This builds real objects, and that of a pipeline asks for its script to be approved.
    Node callExtension(String name, Item item, Class<? extends ExtensibleContext> context, Object... arguments) {
        rendering.leavingNoTrace.call { built(name, item, context, arguments) }
    }

    Node built(String name, Item item, Class context, Object[] arguments) { super.callExtension(name, item, context, arguments) }

    protected void logWarning(String message, String details) {
        def warning = rendering.here() + [message: message]
        if (!rendering.answer.warnings.any { it.message == message }) rendering.answer.warnings << warning
    }

    // Only a script that calls these itself gets here.
    boolean createOrUpdateConfig(Item item, boolean ignoreExisting) { refuse() }
    void createOrUpdateView(String name, String config, boolean ignoreExisting) { refuse() }
    void createOrUpdateUserContent(UserContent content, boolean ignoreExisting) { refuse() }
    void renameJobMatching(String previous, String name) { refuse() }
    void queueJob(String name) { refuse() }

    private static boolean refuse() { throw new Stop('failed', 'a script may not write through `jm`, since a plan runs it too') }
}

class Loader extends JenkinsDslScriptLoader {
    private final Rendering rendering
    private final Map<Object, Map> places = new IdentityHashMap()
    private final DslInterceptor interceptor = new DslInterceptor()
    private final Set<GroovyClassLoader> compilers = []
    private int next
    private scope

    Loader(Rendering rendering) {
        super(new Management(rendering))
        this.rendering = rendering
    }

    protected CompilerConfiguration createCompilerConfiguration() {
        def settings = rendering.call.sandbox ? GroovySandbox.createSecureCompilerConfiguration() : new CompilerConfiguration()
        settings.sourceEncoding = 'UTF-8'
        settings.addCompilationCustomizers(new ASTTransformationCustomizer(ThreadInterrupt))
    }

    // As in the plugin, scripts share their helper classes only outside the sandbox.
    protected boolean isGroovyShellCacheEnabled() { !rendering.call.sandbox }

    protected ClassLoader prepareClassLoader(URL[] roots, ClassLoader parent) {
        def loader = new Helpers(parent, rendering, rendering.call.scripts[next].classpath)
        rendering.call.sandbox ? GroovySandbox.createSecureClassLoader(loader) : loader
    }

    protected JenkinsJobParent runScriptEngine(ScriptRequest request, GroovyShell shell) {
        rendering.current = next++
        compilers << shell.classLoader
        super.runScriptEngine(request, shell)
    }

    // The sandbox lasts until the XML is made, since `configure` blocks run only then.
    protected Script parseScript(GroovyShell shell, GroovyCodeSource source) {
        Class compiled = shell.classLoader.parseClass(source, false)
        if (!JobParent.isAssignableFrom(compiled)) compiled = shell.classLoader.parseClass('null')  // Only classes.
        if (rendering.call.sandbox) enterSandbox(compiled.classLoader)
        InvokerHelper.createScript(compiled, shell.context)
    }

    private void enterSandbox(ClassLoader own) {
        interceptor.register()
        def allowed = new ProxyWhitelist(new DslWhitelist(), new ClassLoaderWhitelist(own), Whitelist.all(), DslWhitelist.HARMLESS)
        scope = new GroovySandbox().withWhitelist(allowed).enter()
        // In place of the callback that queues a rejected signature for approval.
        ScriptApproval.popRegistrationCallback()
        ScriptApproval.pushRegistrationCallback({ } as java.util.function.Consumer)
    }

    void leaveSandbox() {
        scope?.close()
        if (scope != null) interceptor.unregister()
        scope = null
    }

    // Groovy would hold on to them until memory runs short, and `watch` makes more all day.
    void releaseClasses() {
        compilers.each { compiler ->
            compiler.loadedClasses.each { InvokerHelper.removeClass(it) }
            compiler.clearCache()
        }
    }

    protected void runScript(Script script) {
        def note = { places.put(it, rendering.here()) }
        ['Jobs', 'Views', 'UserContents', 'Configs'].each { script."setReferenced$it"(new Noting(note)) }
        if (rendering.call.scripts[rendering.current].path) script.binding.setVariable('__FILE__', rendering.call.scripts[rendering.current].path)
        script.run()
    }

    protected void extractGeneratedItems(GeneratedItems generated, JenkinsJobParent script, ScriptRequest request) {
        def answer = rendering.answer
        def at = { places.get(it) ?: [script: rendering.current] }
        script.getReferencedJobs().sort(false, new ItemProcessingOrderComparator()).each { item ->
            answer.items << at(item) + placing(at(item)) { jobManagement.noted(item) }
        }
        script.getReferencedViews().each { answer.views << at(it) + [name: rendering.fullName(it.name), xml: it.xml as String] }
        script.getReferencedUserContents().each { answer.unmanaged << at(it) + [kind: 'userContent', name: it.path as String] }
        script.getReferencedConfigs().each { answer.unmanaged << at(it) + [kind: 'configFiles', name: it.id as String] }
        script.getQueueToBuild().each { answer.queued << [script: rendering.current, name: rendering.fullName(it as String)] }
    }

    // No line of the script is running by now, so a fault gets that of its item.
    private Map placing(Map place, Closure work) {
        try {
            return work()
        } catch (Exception error) {
            def frame = new StackTraceElement('script', 'run', rendering.call.scripts[place.script].name, place.line ?: 0)
            error.stackTrace = error.stackTrace.toList() + frame
            throw error
        }
    }

    protected void scheduleJobsToRun(List<String> names) { leaveSandbox() }
}

class Noting extends LinkedHashSet {
    private final Closure note
    Noting(Closure note) { this.note = note }
    boolean add(Object element) {
        note.call(element)
        super.add(element)
    }
}

// Gives only source, which is compiled as the script is. A compiled class would escape the sandbox.
class Helpers extends ClassLoader {
    private final Rendering rendering
    private final List<String> roots

    Helpers(ClassLoader parent, Rendering rendering, List<String> roots) {
        super(parent)
        this.rendering = rendering
        this.roots = roots
    }

    protected URL findResource(String name) {
        String key = roots.collect { it == '.' ? name : it + '/' + name }.find { rendering.call.helpers.containsKey(it) }
        if (key == null) return null
        rendering.helpers[name] = key
        new URL('helper', null, -1, '/' + name, new TextHandler(rendering.call.helpers[key]))
    }
}

class TextHandler extends URLStreamHandler {
    private final String text
    TextHandler(String text) { this.text = text }
    protected URLConnection openConnection(URL url) { new TextConnection(url, text) }
}

class TextConnection extends URLConnection {
    private final String text
    TextConnection(URL url, String text) {
        super(url)
        this.text = text
    }
    void connect() { }
    InputStream getInputStream() { new ByteArrayInputStream(text.getBytes('UTF-8')) }
}

@CompileStatic
class DslWhitelist extends JobDslWhitelist {
    // A script's variables are only data here, its output goes nowhere, and its streams are in memory.
    static final Whitelist HARMLESS = new StaticWhitelist(
        'method groovy.lang.Binding getVariable java.lang.String',
        'method groovy.lang.Binding getVariables',
        'method groovy.lang.Script print java.lang.Object',
        'method groovy.lang.Script println',
        'method groovy.lang.Script println java.lang.Object',
        'method java.io.PrintStream println java.lang.Object',
        'method java.io.PrintStream println java.lang.String',
        'method javaposse.jobdsl.dsl.MissingPropertyToStringDelegate methodMissing java.lang.String java.lang.Object',
        'method javaposse.jobdsl.dsl.MissingPropertyToStringDelegate propertyMissing java.lang.String',
        'method java.util.Properties load java.io.InputStream',
        'new groovy.util.Node groovy.util.Node java.lang.Object',
        'new groovy.util.Node groovy.util.Node java.lang.Object java.lang.Object',
        'new groovy.util.Node groovy.util.Node java.lang.Object java.util.Map',
        'new groovy.util.NodeBuilder',
        'new java.util.Properties',
        'staticMethod org.codehaus.groovy.runtime.DefaultGroovyMethods getText java.io.InputStream',
        'staticMethod org.codehaus.groovy.runtime.DefaultGroovyMethods getText java.io.InputStream java.lang.String')

    // The plugin allows all that its base class has, of which these make an object of any class.
    boolean permitsMethod(Method method, Object receiver, Object[] arguments) {
        !method.name.startsWith('processItem') && !method.name.startsWith('processView') && super.permitsMethod(method, receiver, arguments)
    }

    boolean permitsStaticFieldGet(java.lang.reflect.Field field) {
        field.enumConstant && field.declaringClass.name.startsWith('javaposse.jobdsl.')
    }
}

// Goes before the sandbox's own interceptor, for what a whitelist cannot say. That one rejects a
// name that an object lacks, where Groovy would go on to a closure's owner or to `methodMissing`.
@CompileStatic
class DslInterceptor extends GroovyInterceptor {
    // What `configure` blocks do to XML in memory.
    private static final Set<String> OF_NODES = ('append appendNode attribute attributes breadthFirst children depthFirst div ' +
        'get leftShift name parent plus remove replaceNode setValue text value').tokenize() as Set

    private static boolean isXml(Object it) { it instanceof Node || it instanceof NodeList }

    private static boolean isPlain(Object it) { it instanceof GroovyObject && !(it instanceof Closure || it instanceof Map || it instanceof GString) }

    private static MetaMethod picked(Object it, String method, Object[] arguments) {
        InvokerHelper.getMetaClass(it).pickMethod(method, MetaClassHelper.convertToTypeArray(arguments))
    }

    private static boolean has(Object it, String method, Object[] arguments) { picked(it, method, arguments) != null }

    // The sandbox does not see that `1.5` fits a double.
    private static Object[] fitted(MetaMethod method, Object[] arguments) {
        Class[] types = method.getNativeParameterTypes()
        for (int at = 0; at < Math.min(types.length, arguments.length); at++) {
            if (!(arguments[at] instanceof BigDecimal)) continue
            Number number = (Number) arguments[at]
            if (types[at] == Double.TYPE || types[at] == Double) arguments[at] = number.doubleValue()
            if (types[at] == Float.TYPE || types[at] == Float) arguments[at] = number.floatValue()
        }
        arguments
    }

    private static boolean lacks(Object it, String property) {
        isPlain(it) && InvokerHelper.getMetaClass(it).hasProperty(it, property) == null
    }

    private static Object checked(Object it, String method, Object[] arguments) { Checker.checkedCall(it, false, false, method, arguments) }

    Object onMethodCall(GroovyInterceptor.Invoker next, Object receiver, String method, Object... arguments) {
        if (isXml(receiver) && OF_NODES.contains(method)) return InvokerHelper.invokeMethod(receiver, method, arguments)
        if (receiver instanceof Closure && !has(receiver, method, arguments)) {  // Its owner and delegate have been asked.
            throw new MissingMethodException(method, (((Closure) receiver).delegate ?: receiver).getClass(), arguments)
        }
        if (!isPlain(receiver)) return next.call(receiver, method, arguments)
        if (method == 'invokeMethod' && arguments.length == 2) {
            return checked(receiver, String.valueOf(arguments[0]), InvokerHelper.asArray(arguments[1]))
        }
        MetaMethod own = picked(receiver, method, arguments)
        if (own != null) return next.call(receiver, method, fitted(own, arguments))
        if (receiver instanceof Script && ((Script) receiver).binding.hasVariable(method)) return next.call(receiver, method, arguments)
        if (receiver instanceof NodeBuilder) return ((NodeBuilder) receiver).invokeMethod(method, (Object) arguments)
        Object[] missing = [method, arguments] as Object[]
        if (has(receiver, 'methodMissing', missing)) return checked(receiver, 'methodMissing', missing)
        throw new MissingMethodException(method, receiver.getClass(), arguments)
    }

    // A password parameter needs this. Given Jenkins' own ciphertext, it would tell the secret in it.
    Object onStaticCall(GroovyInterceptor.Invoker next, Class receiver, String method, Object... arguments) {
        if (receiver != Secret || method != 'fromString' || arguments.length != 1) return next.call(receiver, method, arguments)
        String text = arguments[0]?.toString()
        Secret.decrypt(text) == null ? Secret.fromString(text) : next.call(receiver, method, [text] as Object[])
    }

    Object onGetProperty(GroovyInterceptor.Invoker next, Object receiver, String property) {
        if (receiver instanceof Node) return children((Node) receiver, property)
        if (!lacks(receiver, property) || receiver instanceof Script) return next.call(receiver, property)
        if (has(receiver, 'propertyMissing', [property] as Object[])) return checked(receiver, 'propertyMissing', [property] as Object[])
        throw new MissingPropertyException(property, receiver.getClass())
    }

    // The sandbox makes a list of lists of `node.a.b`, which would give other XML without a word.
    private static Object children(Node node, String name) {
        def frames = new Throwable().stackTrace.findAll { StackTraceElement it -> it.methodName == 'checkedGetProperty' }
        if (frames.size() > 1) throw new Stop('nested', name)
        node.get(name)
    }

    Object onSetProperty(GroovyInterceptor.Invoker next, Object receiver, String property, Object value) {
        if (receiver instanceof Node && property.startsWith('@')) return onSetAttribute(next, receiver, property.substring(1), value)
        if (lacks(receiver, property) && !(receiver instanceof Script)) throw new MissingPropertyException(property, receiver.getClass())
        if (!(receiver instanceof Node && property == 'value')) return next.call(receiver, property, value)
        ((Node) receiver).setValue(value)
        value
    }

    Object onGetAttribute(GroovyInterceptor.Invoker next, Object receiver, String name) {
        receiver instanceof Node ? ((Node) receiver).attribute(name) : next.call(receiver, name)
    }

    Object onSetAttribute(GroovyInterceptor.Invoker next, Object receiver, String name, Object value) {
        if (!(receiver instanceof Node)) return next.call(receiver, name, value)
        ((Node) receiver).attributes().put(name, value)
        value
    }
}
