// An answer that only this controller can read, to be kept as a backup.

static final BACKUP = 'jenkins-cm backup 1\n'

def withCiphertext(value) {
    if (value instanceof Map) return value.collectEntries { key, item -> [key, withCiphertext(item)] }
    if (value instanceof Collection) return value.collect { withCiphertext(it) }
    value instanceof CharSequence ? unmasked(value.toString()) : value
}

def verb_seal(call) {
    if (!(call.read.verb in ['read', 'get', 'build', 'user'])) throw new Refusal('failed', 'only a read can be sealed')
    type(SECRET).fromString(BACKUP + JsonOutput.toJson(withCiphertext(perform(call.read)))).encryptedValue
}

// The heading keeps this from opening any other secret.
def verb_unseal(call) {
    String text = type(SECRET).decrypt(call.sealed)?.plainText
    if (!text?.startsWith(BACKUP)) throw new Refusal('bad_value', 'this controller does not have the key to that backup')
    new JsonSlurper().parseText(text.drop(BACKUP.length()))
}
