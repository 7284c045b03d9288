"""Why a score fell, or is low.

`diagnose` is the way in. It makes a `RunPair`, has `changes` sort out what happened to the answers,
and has `causes` name the change that explains most of the loss; with no earlier run, `low_scores`
does. `stages`, `details` and `ranks` give the evidence, and `describe` puts it all into words.
"""
