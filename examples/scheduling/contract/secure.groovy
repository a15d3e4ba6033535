// At the first start only: the tests restart Jenkins, and expect their own security to last.
import hudson.security.FullControlOnceLoggedInAuthorizationStrategy
import hudson.security.HudsonPrivateSecurityRealm
import jenkins.model.Jenkins

def jenkins = Jenkins.get()
if (new File(jenkins.rootDir, 'secured').createNewFile()) {
    def realm = new HudsonPrivateSecurityRealm(false, false, null)
    jenkins.securityRealm = realm
    realm.createAccount('admin', 'admin')
    jenkins.authorizationStrategy = new FullControlOnceLoggedInAuthorizationStrategy(allowAnonymousRead: false)
    jenkins.save()
}
