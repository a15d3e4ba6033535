// Job DSL scripts to XML. What extends that plugin's classes is in on_demand/job_dsl.groovy.

static Class dslRendering

Class dslRenderingClass() {
    synchronized (this.getClass()) {
        dslRendering = dslRendering ?: new GroovyClassLoader(jenkins.pluginManager.uberClassLoader)
            .parseClass(ON_DEMAND.job_dsl, 'job_dsl.groovy')
    }
}

// Jenkins encrypts anew each time, so one script would never give the same XML twice. The IV is
// made from the secret under Jenkins' own key, so all it shows is that two secrets are equal.
String steadyCiphertext(String xml) {
    if (!xml.contains('>{')) return xml
    xml.replaceAll(ciphertext) { String sealed ->
        def secret = type(SECRET).decrypt(sealed)
        if (secret == null) return sealed
        def iv = field(type(SECRET), 'iv')
        iv.set(secret, new byte[16])
        iv.set(secret, java.security.MessageDigest.getInstance('MD5').digest(secret.encryptedValue.bytes))
        secret.encryptedValue
    }
}

def verb_job_dsl(call) {
    if (type('javaposse.jobdsl.plugin.JenkinsDslScriptLoader') == null) {
        throw new Refusal('not_found', 'the plugin job-dsl is not running')
    }
    def rendering = dslRenderingClass().newInstance(call, { Closure work -> leavingNoTrace(work) })
    Map answer = rendering.within(call.timeout as double)
    (answer.items + answer.views).each { it.xml = steadyCiphertext(it.xml) }
    answer
}
