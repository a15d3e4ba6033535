# Copy to .github/workflows/jobs.yaml, beside a requirements.txt that pins jenkins-cm.
name: Jenkins jobs

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

# One apply at a time, and none is cut short.
concurrency:
  group: jenkins-jobs-${{ github.ref }}
  cancel-in-progress: false

jobs:
  seed:
    # A plan runs code from the manifest with the token at hand, so not for forks.
    if: github.event_name == 'push' || github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    env:
      JENKINS_URL: ${{ vars.JENKINS_URL }}
      JENKINS_USER_ID: seeder
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install -r requirements.txt

      - name: Plan
        if: github.event_name == 'pull_request'
        env:
          JENKINS_API_TOKEN: ${{ secrets.JENKINS_API_TOKEN }}
        # Status 2 only says that the merge would change something.
        run: jenkins-cm plan jenkins.yaml --format markdown >> "$GITHUB_STEP_SUMMARY" || test $? -eq 2

      - name: Apply
        if: github.event_name == 'push'
        env:
          JENKINS_API_TOKEN: ${{ secrets.JENKINS_API_TOKEN }}
        run: jenkins-cm apply jenkins.yaml
