// What Configuration as Code can set: each global setting, and each class that can be a value there.
import io.jenkins.plugins.casc.*

def registry = ExtensionList.lookupSingleton(ConfiguratorRegistry)
def context = new ConfigurationContext(registry)
def (settings, classes) = [[:], [:]]
// These have types of their own.
def elsewhere = [Node, View, hudson.security.SecurityRealm, hudson.security.AuthorizationStrategy]

def usable = { configurator -> configurator.describe().findAll { !it.deprecated && !it.restricted } }
def follow
follow = { attribute ->
    if (attribute.type in elsewhere || !Describable.isAssignableFrom(attribute.type)) return
    Jenkins.get().getExtensionList(Descriptor)*.clazz.findAll { attribute.type.isAssignableFrom(it) }.each { owner ->
        def configurator = registry.lookup(owner)
        if (classes.containsKey(owner.getName()) || Descriptor.isAssignableFrom(owner) || configurator == null) return
        classes[owner.getName()] = usable(configurator)*.name
        usable(configurator).each(follow)
    }
}
def note = { String name, configurator ->
    settings[name] = usable(configurator)*.name
    usable(configurator).each(follow)
}

RootElementConfigurator.getMethod('all').invoke(null).each { root ->
    if (root.name == 'jenkins') note('jenkins', root)
    if (!jenkins.model.GlobalConfigurationCategory.isAssignableFrom(root.target)) return
    root.describe().each { if (registry.lookup(it.type)) note("$root.name.$it.name", registry.lookup(it.type)) }
}
print groovy.json.JsonOutput.toJson([settings: settings, classes: classes])
