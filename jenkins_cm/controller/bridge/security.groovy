// Switching the realm and the strategy, after a trial of the login.

import javax.naming.CommunicationException
import javax.naming.NamingException
import javax.naming.ServiceUnavailableException

static final PASSWORD_LOGIN =
    'org.springframework.security.authentication.UsernamePasswordAuthenticationToken'

// Until what it gives is closed.
def becomeSystem() {
    def acl = type('hudson.security.ACL')
    acl.as2(acl.getField('SYSTEM2').get(null))
}

List causes(Throwable error, int depth = 20) {
    error == null || depth == 0 ? [] : [error] + causes(error.cause, depth - 1)
}

// Jenkins lets a token in whenever the realm cannot say whether its user exists, as after a wrong
// bind password, which keeps out everyone else. Gives the trouble of a directory that is only away.
String askDirectory(realm, String id) {
    try {
        realm.securityComponents.userDetails2.loadUserByUsername(id)
        null
    } catch (Exception error) {
        def said = causes(error).findAll { it instanceof NamingException }
        def away = said.find { it instanceof CommunicationException || it instanceof ServiceUnavailableException }
        if (away || !said) return away ? failure(away).message : null
        throw said.last()
    }
}

// This request's own login keeps Administer under any realm, so it proves nothing.
Map logIn(login, boolean newRealm) {
    def realm = jenkins.securityRealm
    if (!login || realm.is(type('hudson.security.SecurityRealm').NO_AUTHENTICATION)) {
        return [who: jenkins.ANONYMOUS2]
    }
    def cause = ''
    try {
        def user = userOf(login.username)
        if (user?.getProperty(type(TOKENS))?.matchesPassword(login.secret)) {
            return [who: user.impersonate2(), unreachable: newRealm ? askDirectory(realm, user.id) : null]
        }
        def attempt = type(PASSWORD_LOGIN).newInstance(login.username, login.secret)
        def granted = realm.securityComponents.manager2.authenticate(attempt)
        if (granted != null) return [who: granted]
    } catch (Exception error) {
        def telling = causes(error).reverse().find { it instanceof NamingException } ?: error
        def said = telling.message ?: telling.getClass().getSimpleName()
        if (telling instanceof CommunicationException) said = 'cannot reach ' + said
        cause = ' (' + said.replace(login.secret, '(hidden)').take(200) + ')'
    }
    throw new Refusal('locked_out', "'$login.username' could not log in$cause", [reason: 'login'])
}

// Making a realm may overwrite files that the one in force reads, so a refusal puts those back.
def verb_secure(call) {
    Map kept = (call.files ?: []).collect { new File(jenkins.rootDir, new File(it).name) }
        .collectEntries { [(it): it.file ? it.bytes : null] }
    try {
        // Loading its XML writes only the files that are missing.
        if (call.realm instanceof Map && call.realm['$xml']) kept.keySet()*.delete()
        def realm = call.realm ? build(call.realm, type('hudson.security.SecurityRealm')) : null
        def missing = kept.keySet().find { !it.file }
        if (missing) throw new Refusal('failed', "the realm could not write $missing.name; see Jenkins' log")
        trySwitch(call, realm)
    } catch (Throwable error) {
        kept.each { file, bytes -> if (bytes == null) file.delete() else file.bytes = bytes }
        throw error
    }
}

def trySwitch(call, realm) {
    def strategy = call.authorization ?
        build(call.authorization, type('hudson.security.AuthorizationStrategy')) : null
    def (oldRealm, oldStrategy) = [jenkins.securityRealm, jenkins.authorizationStrategy]
    def switchTo = { newRealm, newStrategy ->
        if (realm != null) jenkins.securityRealm = newRealm
        if (strategy != null) jenkins.authorizationStrategy = newStrategy
    }
    def system = becomeSystem()
    try {
        durably([jenkins]) { List undo ->
            undo << { switchTo(oldRealm, oldStrategy) }
            switchTo(realm, strategy)
            def (who, unreachable) = logIn(call.login, realm != null).with { [it.who, it.unreachable] }
            if (!jenkins.authorizationStrategy.rootACL.hasPermission2(who, jenkins.ADMINISTER)) {
                throw new Refusal('locked_out',
                    "'$who.name' would lack Overall/Administer", [reason: 'permission'])
            }
            [user: who.name, unreachable: unreachable]
        }
    } finally {
        system.close()
    }
}
