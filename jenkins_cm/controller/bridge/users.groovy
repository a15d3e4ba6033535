// Accounts, their passwords and their API tokens.

import java.security.MessageDigest

static final PASSWORD = 'hudson.security.HudsonPrivateSecurityRealm$Details'
static final TOKENS = 'jenkins.security.ApiTokenProperty'

def userOf(String id) { type('hudson.model.User').getById(id, false) }

List tokensOf(user) { user.getProperty(type(TOKENS))?.tokenStore?.tokenListSortedByName?.toList() ?: [] }

boolean holds(token, String value) {
    def plain = value.length() == 34 ? value.drop(2) : value  // A legacy token has no version.
    token.match(MessageDigest.getInstance('SHA-256').digest(plain.getBytes('US-ASCII')))
}

def verb_user(call) {
    def user = userOf(call.id)
    if (user == null) return null
    def details = user.getProperty(type(PASSWORD))
    def tokens = tokensOf(user)
    def checked = call.hash ? type(PASSWORD).fromHashedPassword(call.hash) : details
    [id: user.id, full_name: user.fullName, description: user.description,
     password_digest: details?.password && !call.saved ? digest(details.password) : null,
     token_names: tokens*.name.sort(),
     properties: ((call.get('properties') ?: []) + (call.described ? describedProperties(user) : [])).collectEntries {
         [it, type(it) ? describe(user.getProperty(type(it))) : null]
     },
     passwords: (call.passwords ?: []).collect {
         it.getBytes('UTF-8').length <= 72 && checked != null && checked.isPasswordCorrect(it)
     },
     tokens: (call.tokens ?: []).collect { value -> tokens.findAll { holds(it, value) }*.name }] +
        (call.personal ? personal(user) : [:]) +
        (call.saved ? [password_hash: details?.password, saved: savedProperties(user)] : [:])
}

// Those that a form or a manifest can make.
List describedProperties(user) {
    field(user.getClass(), 'properties').get(user)*.getClass().findAll { boundConstructor(it) }*.getName() - [PASSWORD, TOKENS]
}

// Less those of the present sessions, which must not come back.
Map savedProperties(user) {
    def others = [PASSWORD, 'jenkins.security.seed.UserSeedProperty', 'jenkins.security.LastGrantedAuthoritiesProperty']
    field(user.getClass(), 'properties').get(user).findAll { !(it.getClass().getName() in others) }
        .collectEntries { [it.getClass().getName(), user.getClass().XSTREAM.toXML(it)] }
}

Map personal(user) {
    def own = { String name -> type(name) ? user.getProperty(type(name)) : null }
    // The field, since the getter answers only the user themself.
    def store = own('com.cloudbees.plugins.credentials.UserCredentialsProvider$UserCredentialsProperty')
    def credentials = store?.@domainCredentialsMap?.values()?.collectMany { it } ?: []
    def views = own('hudson.model.MyViewsProperty')?.views ?: []
    [credential_ids: credentials.collect { it.hasProperty('id') ? it.id : it.getClass().getSimpleName() }.sort(),
     view_names: views.findAll { !isA(it, 'hudson.model.AllView') }*.viewName.sort()]
}

// Tokens and the seed of sessions are changed in place, so the properties are copied.
Closure restoring(user) {
    def held = field(user.getClass(), 'properties')
    def (fullName, description) = [user.fullName, user.description]
    def serialiser = user.getClass().XSTREAM
    String xml = "<?xml version='1.1'?>" + serialiser.toXML(user)
    return {
        user.fullName = fullName
        user.description = description
        held.set(user, held.get(serialiser.fromXML(xml)))
        held.get(user)*.setUser(user)
    }
}

void forget(user) {
    try { user.delete() } catch (IOException ignored) { type('hudson.model.User$AllUsers').remove(user.id) }
}

def verb_set_user(call) {
    def users = type('hudson.model.User')
    def refuse = { String message -> throw new Refusal('bad_value', message) }
    if (!users.isIdOrFullnameAllowed(call.id)) refuse("Jenkins reserves the id '$call.id'")
    if (call.full_name && !users.isIdOrFullnameAllowed(call.full_name)) {
        refuse('Jenkins reserves that full name')
    }
    if (call.password && call.password.getBytes('UTF-8').length > 72) {
        refuse('a password may have 72 bytes at most')
    }
    def encoder = type('hudson.security.HudsonPrivateSecurityRealm').PASSWORD_ENCODER
    if (call.password_hash && !encoder.isPasswordHashed(call.password_hash)) {
        refuse('Jenkins does not accept that kind of password hash')
    }
    Map tokens = call.tokens ?: [:]
    if (!tokens.values().every { it == null || it ==~ /11[0-9a-f]{32}/ }) {
        refuse('an API token is 11 and 32 hex digits')
    }
    def added = (call.get('properties') ?: []).collect {
        convert(it, generic().forClass(type('hudson.model.UserProperty')), 'properties')
    }
    added += (call.saved ?: [:]).values().collect { users.XSTREAM.fromXML("<?xml version='1.1'?>" + it) }
    def details = call.password_hash ? type(PASSWORD).fromHashedPassword(call.password_hash) :
        call.password ? type(PASSWORD).fromPlainPassword(call.password) : null
    boolean existed = userOf(call.id) != null
    def user = users.getById(call.id, true)
    durably([user], { List undo ->
        undo << (existed ? restoring(user) : { forget(user) })
        if (call.full_name != null) user.fullName = call.full_name
        if (call.description != null) user.description = call.description
        added.each { user.addProperty(it) }
        if (details != null) {
            user.addProperty(details)
            // Ends the sessions that the old password began, as a change in the web UI does.
            user.getProperty(type('jenkins.security.seed.UserSeedProperty'))?.renewSeed()
        }
        if (tokens && user.getProperty(type(TOKENS)) == null) user.addProperty(type(TOKENS).newInstance())
        tokens.each { name, value ->
            def property = user.getProperty(type(TOKENS))
            def same = tokensOf(user).findAll { it.name == name }
            def kept = value ? same.find { holds(it, value) } : null
            if (value && kept == null) property.addFixedNewToken(name, value)
            same.findAll { !it.is(kept) }.each { property.revokeToken(it.uuid) }
        }
    }, { undone -> if (existed || !undone) user.save() })
    null
}

def verb_delete_user(call) {
    def user = userOf(call.id)
    if (user == null) return null
    durably([user], { List undo ->
        undo << restoring(user)
        undo << { type('hudson.model.User$AllUsers').put(user.id, user) }
        user.getProperty(type('jenkins.security.seed.UserSeedProperty'))?.renewSeed()
    }, { undone -> undone ? user.save() : user.delete() })
    null
}
