import shop.Service

folder('shop') {
    description('The services of the shop.')
}

['cart', 'catalogue'].each { name ->
    new Service(name: name, host: GIT_HOST).declare(this)
}

job('shop/smoke-test') {
    steps {
        shell(readFileFromWorkspace('scripts/smoke-test.sh'))
    }
    configure { project ->
        project / 'quietPeriod' << '0'
    }
}
queue('shop/smoke-test')
