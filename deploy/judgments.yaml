# An example for the systemd and Kubernetes configs. Replace it with your own judged queries.
- {query: reset my password, relevant: [kb-12, kb-40, kb-41], template: account}
- {query: change my email address, relevant: [kb-7, kb-12, kb-19], template: account}
- {query: download an invoice, relevant: [kb-63, kb-64, kb-70], template: billing}
