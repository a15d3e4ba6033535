# Copy to .github/workflows/jenkins.yaml. Set the variables JENKINS_URL, JENKINS_USER_ID,
# JENKINS_CM_GIT (where jenkins-cm can be cloned) and JENKINS_CM_REF (a tag or commit), and the
# secret JENKINS_API_TOKEN. Give the environment `jenkins` reviewers, and they approve each plan.
name: Jenkins

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 5 * * *"

permissions:
  contents: read

concurrency:
  group: jenkins-${{ github.ref }}
  cancel-in-progress: false

env:
  JENKINS_CM_GIT: ${{ vars.JENKINS_CM_GIT }}
  JENKINS_CM_REF: ${{ vars.JENKINS_CM_REF }}

jobs:
  plan:
    # A plan runs the manifest's guards with the token at hand, so not for forks.
    if: github.event_name != 'pull_request' || github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    outputs:
      differs: ${{ steps.plan.outputs.differs }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install "git+$JENKINS_CM_GIT@$JENKINS_CM_REF"
      - id: plan
        env:
          JENKINS_URL: ${{ vars.JENKINS_URL }}
          JENKINS_USER_ID: ${{ vars.JENKINS_USER_ID }}
          JENKINS_API_TOKEN: ${{ secrets.JENKINS_API_TOKEN }}
        run: |
          status=0
          jenkins-cm plan --out plan.json --format markdown >> "$GITHUB_STEP_SUMMARY" || status=$?
          if [ "$status" = 2 ]; then echo differs=true >> "$GITHUB_OUTPUT"; else exit "$status"; fi
      - uses: actions/upload-artifact@v4
        with:
          name: plan
          path: plan.json

  apply:
    needs: plan
    if: github.event_name != 'pull_request' && needs.plan.outputs.differs == 'true'
    runs-on: ubuntu-latest
    environment: jenkins
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install "git+$JENKINS_CM_GIT@$JENKINS_CM_REF"
      - uses: actions/download-artifact@v4
        with:
          name: plan
      - id: apply
        env:
          JENKINS_URL: ${{ vars.JENKINS_URL }}
          JENKINS_USER_ID: ${{ vars.JENKINS_USER_ID }}
          JENKINS_API_TOKEN: ${{ secrets.JENKINS_API_TOKEN }}
        run: jenkins-cm apply --plan plan.json

  # Does this jenkins-cm still work with the newest LTS and plugins? It uses no secret.
  contract:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: |
          git clone "$JENKINS_CM_GIT" .
          git checkout "$JENKINS_CM_REF"
          pip install ".[test]"
      - name: Start a disposable Jenkins
        # On the host's network, since some tests serve an update site on loopback.
        run: |
          docker build -t contract examples/scheduling/contract
          docker run --detach --name jenkins --network host --restart unless-stopped contract
          curl --fail --silent --output /dev/null --retry 100 --retry-delay 3 --retry-all-errors \
            --user admin:admin http://127.0.0.1:8080/api/json
      - run: pytest tests/contract
        env:
          JENKINS_CM_TEST_URL: http://127.0.0.1:8080
      - if: failure()
        run: docker logs jenkins
