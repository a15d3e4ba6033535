// A user's own Groovy.

import org.codehaus.groovy.control.CompilerConfiguration
import org.codehaus.groovy.control.customizers.ASTTransformationCustomizer
import org.codehaus.groovy.control.customizers.ImportCustomizer

def plain(value, int depth = 0) {
    if (value instanceof Map && depth < 30) {
        return value.collectEntries { key, item -> [key.toString(), plain(item, depth + 1)] }
    }
    if ((value instanceof Collection || value instanceof Object[]) && depth < 30) {
        return value.collect { plain(it, depth + 1) }
    }
    boolean simple = value == null || value instanceof Boolean || value instanceof Number
    simple || isA(value, SECRET) || isA(value, SECRET_BYTES) ? describe(value) : value.toString()
}

def verb_run(call) {
    def output = new StringWriter()
    def settings = new CompilerConfiguration().addCompilationCustomizers(
        new ImportCustomizer().addStarImports('jenkins', 'jenkins.model', 'hudson', 'hudson.model'))
    if (call.timeout) {
        settings.addCompilationCustomizers(new ASTTransformationCustomizer(groovy.transform.ThreadInterrupt))
    }
    def shell = new GroovyShell(jenkins.pluginManager.uberClassLoader,
        new Binding(out: new PrintWriter(output), args: plain(call.args)), settings)
    def outcome = [result: null, error: null].asSynchronized()
    def who = jenkins.authentication2
    def work = {
        def identity = type('hudson.security.ACL').as2(who)
        try {
            outcome.result = plain(shell.evaluate(call.script as String, 'script.groovy'))
        } catch (Throwable error) {
            def line = error.stackTrace.find { it.fileName == 'script.groovy' }?.lineNumber
            outcome.error = error.toString().trim() + (line ? " (line $line)" : '')
        } finally {
            identity.close()
        }
    }
    boolean late = false
    if (call.timeout) {
        // On a thread of its own: interrupting the request's would close its connection.
        def thread = Thread.startDaemon('jenkins-cm groovy', work)
        thread.join(Math.max(1L, (long) (call.timeout * 1000)))
        late = thread.alive
        if (late) thread.interrupt()
    } else {
        work()
    }
    [output: output.toString(), result: late ? null : outcome.result,
     error: late ? "timed out after $call.timeout s" : outcome.error, timed_out: late]
}
