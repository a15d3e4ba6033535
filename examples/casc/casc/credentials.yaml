credentials:
  system:
    domainCredentials:
      - credentials:
          - string:
              scope: GLOBAL
              id: deploy-token
              description: For the deploy jobs
              secret: ${DEPLOY_TOKEN}
