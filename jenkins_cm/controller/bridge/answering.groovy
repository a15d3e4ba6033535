// One request: its calls in order, each with its answer or its error.

import groovy.json.JsonOutput
import groovy.json.JsonSlurper
import javax.crypto.Mac
import javax.crypto.spec.SecretKeySpec

def jenkins = Class.forName('jenkins.model.Jenkins').get()
Mac mac
List preserved
boolean classesSought

String answer(String payload) {
    def request = new JsonSlurper().parseText(payload)
    preserved = request.preserve ?: []
    secretName = ~request.secrets.name
    ciphertext = ~request.secrets.ciphertext
    def answers = request.calls.collect { call ->
        try {
            mac = Mac.getInstance('HmacSHA256')
            mac.init(new SecretKeySpec((call.key ?: request.key).decodeHex(), 'HmacSHA256'))
            seen = [:]
            seenAsBytes = [:]
            asCasc = call.as_casc
            JsonOutput.toJson([ok: ifUnchanged(call.if_unchanged) { perform(call) }])
        } catch (Throwable error) {
            JsonOutput.toJson([error: failure(error)])
        }
    }
    if (classesSought) forgetMissingClasses()
    '<<<jenkins-cm\n{"answers":[' + answers.join(',') + ']}\njenkins-cm>>>\n'
}

def perform(call) {
    if (call.secrets_from) xmlOf(existing(call.secrets_from))
    if (!this.respondsTo('verb_' + call.verb)) throw new Refusal('failed', 'unknown verb')
    this.invokeMethod('verb_' + call.verb, [call] as Object[])
}

Map failure(Throwable error) {
    for (int depth = 0; depth < 20 && error.cause && !(error instanceof Refusal); depth++) {
        error = error.cause
    }
    if (error instanceof Refusal) return error.details
    def line = (error.message ?: '').readLines().find { it.trim() } ?: ''
    if (error.getClass().getSimpleName() == 'CannotResolveClassException') {
        return [kind: 'unknown_class', name: line, known: [], message: noSuchClass(line)]
    }
    // Groovy quotes the arguments of a call that it could not make.
    line = line.split(' values: ')[0].take(300)
    [kind: 'failed', message: error.getClass().getSimpleName() + ': ' + line]
}
