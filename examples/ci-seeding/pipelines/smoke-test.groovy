if (!['staging', 'production'].contains(params.TARGET)) {
    error "There is no environment called ${params.TARGET}"
}
currentBuild.description = "Checked ${params.TARGET}"
