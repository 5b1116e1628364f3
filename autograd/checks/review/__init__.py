"""`review`: what is wrong with an engine that you wrote.

A *trial* runs one small program on the learner's class and on ours, and compares the numbers. A *finding*
is a mistake, with the trial that shows it. Read the files in this order:

reviewer                                     `review` itself, which calls the rest
timed_calls, trials                          running a learner's code, and one trial
discovery, op_forms                          finding their class, its backward pass and its ops
backward_checks, op_checks, network_checks   which trials are run, and what each failure means
advice, scoring                              weaknesses that fail nothing, and the score
causes, findings, illustrated                the report's words, the report, and its pictures
graph_review                                 `review` of one node, which runs no trials

To recognise a new mistake, give it a kind in `causes`, and return `Finding.of(kind, trial)` from a check.
"""
