"""Why a score fell or is low, or how the answers changed where nothing scores them.

`diagnose` is the way in. It makes a `RunPair`, in which `hits` lets text stand in for ids.
`changes`, `documents`, `requests` and `texts` sort out what happened to the answers, and `causes`
names the change that explains most of the loss; with no earlier run, `low_scores` does. `stages`,
`details` and `ranks` give the evidence, `describe` puts it into words, and `advice` says what next.
"""
