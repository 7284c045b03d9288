# What people ask an invented invoicing product's help centre, and which articles answer them.
# Articles, queries and grades were written by a language model: this set is model-labelled.
# Grades: 3 answers the query, 2 answers part of it, 1 is useful nearby, 0 is not relevant.

# Tasks
- {id: reset-password, template: how-to, query: how do I reset my password, relevant: {sign-in-1: 3, sign-in-2: 2, sign-in-3: 1, team-8: 0}}
- {id: recurring, template: how-to, query: how to set up a recurring invoice, relevant: {invoices-1: 3, invoices-2: 1, invoices-3: 1, reminders-8: 0}}
- {id: logo, template: how-to, query: how do I put my logo on an invoice, relevant: {invoices-7: 3, invoices-9: 2, invoices-8: 1}}
- {id: refund, template: how-to, query: how do I refund a customer, relevant: {payments-1: 3, payments-2: 2, payments-3: 1}}
- {id: payout-account, template: how-to, query: change the bank account my payouts go to, relevant: {payouts-4: 3, payouts-5: 2, payouts-6: 2, payouts-2: 0}}
- {id: tax-rate, template: how-to, query: how do I add a tax rate, relevant: {tax-1: 3, tax-2: 2, tax-3: 1, expenses-5: 0}}
- {id: reconcile, template: how-to, query: how to reconcile transactions, relevant: {banking-4: 3, banking-5: 2, banking-6: 1}}
- {id: approve-expenses, template: how-to, query: how do I approve expense claims, relevant: {expenses-7: 3, expenses-8: 2, expenses-9: 2, expenses-4: 0}}
- {id: import-customers, template: how-to, query: import my customers from a spreadsheet, relevant: {customers-1: 3, customers-2: 2, customers-3: 1}}
- {id: late-fee, template: how-to, query: can I charge a late fee, relevant: {reminders-4: 3, reminders-6: 2, reminders-5: 1, payouts-2: 0}}
- {id: close-year, template: how-to, query: how do I close the financial year, relevant: {reports-7: 3, reports-8: 1, reports-9: 1}}
- {id: invite, template: how-to, query: invite someone to my team, relevant: {team-1: 3, team-3: 2, team-2: 1, team-10: 0}}
- {id: cancel, template: how-to, query: how do I cancel my subscription, relevant: {plans-1: 3, plans-2: 2, plans-3: 2}}
- {id: upgrade, template: how-to, query: upgrade to a bigger plan, relevant: {plans-4: 3, plans-5: 2, plans-6: 1}}

# Something went wrong
- {id: locked-out, template: problem, query: I am locked out of my account, relevant: {sign-in-7: 3, sign-in-9: 3, sign-in-8: 2, sign-in-1: 1}}
- {id: invoice-number, template: problem, query: invoice number is wrong or skipped, relevant: {invoices-6: 3, invoices-5: 2, invoices-4: 2, customers-2: 0}}
- {id: card-declined, template: problem, query: customer's card keeps getting declined, relevant: {payments-4: 3, payments-6: 3, payments-5: 2}}
- {id: payout-late, template: problem, query: my payout has not arrived, relevant: {payouts-2: 3, payouts-3: 3, payouts-1: 2, sign-in-2: 0}}
- {id: verification, template: problem, query: identity verification failed, relevant: {payouts-9: 3, payouts-8: 2, payouts-7: 1, team-9: 0}}
- {id: exempt, template: problem, query: exempt customer was charged tax, relevant: {tax-9: 3, tax-7: 2, tax-8: 1}}
- {id: feed-stopped, template: problem, query: bank feed is not updating, relevant: {banking-2: 3, banking-3: 2, banking-1: 1}}
- {id: receipt-scan, template: problem, query: receipt did not scan properly, relevant: {expenses-2: 3, expenses-1: 2, expenses-3: 1}}
- {id: duplicate-customer, template: problem, query: duplicate customers in my list, relevant: {customers-4: 3, customers-5: 3, customers-6: 1, invoices-5: 0}}
- {id: spam, template: problem, query: our emails end up in spam, relevant: {reminders-7: 3, reminders-8: 3, reminders-9: 1}}
- {id: permission, template: problem, query: no permission to open a page, relevant: {team-6: 3, team-4: 2, team-5: 1, customers-8: 0}}
- {id: webhook, template: problem, query: webhook keeps failing, relevant: {developers-5: 3, developers-6: 2, developers-4: 1}}
- {id: unpaid, template: problem, query: customer has not paid an overdue invoice, relevant: {reminders-1: 3, reminders-4: 2, reminders-2: 1}}

# A word or two
- {id: two-factor, template: keywords, query: two-factor authentication, relevant: {sign-in-4: 3, sign-in-5: 2, sign-in-6: 2}}
- {id: chargeback, template: keywords, query: chargeback dispute, relevant: {payments-7: 3, payments-8: 3, payments-9: 2}}
- {id: vat-return, template: keywords, query: VAT return, relevant: {tax-4: 3, tax-5: 3, tax-6: 2, payments-2: 0}}
- {id: statement-upload, template: keywords, query: statement upload, relevant: {banking-7: 3, banking-8: 2, banking-9: 2, reminders-10: 0}}
- {id: mileage, template: keywords, query: mileage, relevant: {expenses-4: 3, expenses-5: 2, expenses-6: 2}}
- {id: portal, template: keywords, query: customer portal, relevant: {customers-7: 3, customers-8: 2, customers-9: 2}}
- {id: reminders, template: keywords, query: payment reminders, relevant: {reminders-1: 3, reminders-2: 2, reminders-3: 2}}
- {id: profit-loss, template: keywords, query: profit and loss, relevant: {reports-1: 3, reports-2: 2, reports-3: 2}}
- {id: excel, template: keywords, query: excel export, relevant: {reports-4: 3, reports-5: 2, reports-6: 1}}
- {id: sso, template: keywords, query: SAML SSO, relevant: {team-7: 3, team-8: 2, team-9: 2}}
- {id: api-key, template: keywords, query: API key, relevant: {developers-1: 3, developers-2: 2, developers-3: 2}}
