"""`gradcheck`: backprop's gradients against finite differences. Read the files in this order:

finite_differences   measuring a slope from a function's values
gradients            `gradcheck` itself, its verdicts and its report
blame, own_ops       finding the op behind a wrong gradient
"""
