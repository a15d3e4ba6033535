package shop

class Service {
    String name
    String host

    void declare(factory) {
        def repository = "https://$host/shop/${name}.git"
        factory.pipelineJob("shop/$name-build") {
            logRotator {
                numToKeep(30)
            }
            definition {
                cpsScm {
                    scm {
                        git(repository, 'main')
                    }
                }
            }
        }
    }
}
