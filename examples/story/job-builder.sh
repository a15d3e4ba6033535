#!/bin/sh
# Runs Job Builder against the controller that jenkins-cm names in the environment.
# Job Builder takes its URL only from a file, so one is made for the length of the run.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
printf '[jenkins]\nurl=%s\nquery_plugins_info=False\n' "$JENKINS_URL" > "$work/jenkins_jobs.ini"
if [ -n "${JENKINS_API_TOKEN:-}" ]; then
    printf 'user=%s\npassword=%s\n' "$JENKINS_USER_ID" "$JENKINS_API_TOKEN" |
        sed 's/%/%%/g' >> "$work/jenkins_jobs.ini"
fi
XDG_CACHE_HOME=$work jenkins-jobs --conf "$work/jenkins_jobs.ini" "$@"
