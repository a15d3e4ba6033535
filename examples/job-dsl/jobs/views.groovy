listView('shop/Builds') {
    jobs {
        regex('.*-build')
    }
    columns {
        status()
        name()
        lastSuccess()
    }
}
