# `mailtable test` uses none of these values. `mailtable apply` takes them from the environment.
variables:
  IMAP_HOST: imap.example.com
  IMAP_USER: data@example.com

inboxes:
  reports:
    host: ${IMAP_HOST}
    username: ${IMAP_USER}
    password: {env: REPORTS_PASSWORD}

destinations:
  warehouse:
    url: {env: WAREHOUSE_URL}
