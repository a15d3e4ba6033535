// Secrets leave as keyed digests, and a digest that comes back stands for its secret.

static final SECRET = 'hudson.util.Secret'
static final SECRET_BYTES = 'com.cloudbees.plugins.credentials.SecretBytes'

static final DIGEST = ~/\{(?<![^>"]\{)hmac:[0-9a-f]{64}\}(?=[<"]|$)/

def secretName, ciphertext  // patterns, from the request
Map seen = [:]  // digest -> secret, for the call in hand
// One text may be a Secret here and SecretBytes there, and neither reads the other's ciphertext.
Map seenAsBytes = [:]  // a start tag and a digest -> ciphertext

String hmac(byte[] data) { type('hudson.Util').toHexString(mac.doFinal(data)) }

String digest(String plain) { '{hmac:' + hmac(plain.getBytes('UTF-8')) + '}' }

String digestOf(secret) {
    def text = isA(secret, SECRET) ? digest(secret.plainText) : '{hmac:' + hmac(secret.plainData) + '}'
    if (!isA(seen[text], SECRET)) seen[text] = secret
    text
}

String mask(String text) {
    // The pattern alone costs more than writing the XML did.
    if (!(text.contains('>{') || text.contains('"{') || text.startsWith('{'))) return text
    text.replaceAll(ciphertext) { String sealed ->
        def secret = type(SECRET).decrypt(sealed)
        if (secret == null && type(SECRET_BYTES)?.isSecretBytes(sealed)) {
            secret = type(SECRET_BYTES).fromString(sealed)
            int at = text.indexOf(sealed)
            seenAsBytes[text.substring(Math.max(0, text.lastIndexOf('<', at)), at) + digestOf(secret)] = sealed
        }
        secret == null ? sealed : digestOf(secret)
    }
}

def secretFor(String text) {
    if (seen.containsKey(text)) return seen[text]
    if (text == digest('')) return type(SECRET).fromString('')
    throw new Refusal('bad_value', 'a digest stands for a secret that is no longer there')
}
