"""Each kind of finding, with its title and its cause. The checks name a kind, and `findings` prints it."""

_GUARD = 'Put experiments, training and input() under if __name__ == "__main__":.'
NAMING_HINT = (
    'If the gradient or the pass has an unusual name, give it as in review(Value, grad="slope", '
    'backward="go_back"), or with --grad and --backward. Otherwise a person must read the code.'
)

CAUSES = {
    "interface": (
        "The interface cannot be read",
        "The review needs a class that is made from one number, keeps it and a gradient, and has +, * and a "
        f"backward pass. {NAMING_HINT}",
    ),
    "absent": ("There is no engine", "Write a class with +, *, a gradient and a backward pass."),
    "borrowed": (
        "The engine comes from a library",
        "Only your own class counts. It must not import or inherit its +, * or backward pass.",
    ),
    "start": (
        "A new node's gradient is not 0",
        "backward() adds to it, so it must start at 0.",
    ),
    "raises": ("An exception is raised", "This program should run. The error says where it stopped."),
    "hangs": (
        "The program never finishes",
        "Look for a loop whose list never empties, or a node that is among its own inputs.",
    ),
    "root": (
        "The root's gradient is not set to 1",
        "Every gradient is a multiple of the root's, and ∂y/∂y is 1. Set that in backward(), before any "
        "node passes its gradient on.",
    ),
    "direction": (
        "The gradient does not reach the leaves",
        "Most likely the nodes are visited in the wrong direction, so each passes on its gradient while "
        "that is still 0. Walk the topological order in reverse, from the root. If you do, check that the "
        "sort follows each node's own inputs, that every node records them, and that its rule is stored "
        "and then called.",
    ),
    "order": (
        "The nodes are not in topological order",
        "A node that is used twice passed its gradient on before all of it had arrived. Sort the graph so "
        "that each node comes after all of its inputs, and walk that list in reverse.",
    ),
    "chance": (
        "The nodes take their turns in no fixed order",
        "This program is right on some runs and wrong on others. A set has no order, so use it only to "
        "remember what was visited. Keep the topological order in a list, and walk that in reverse.",
    ),
    "twice": (
        "A node is visited twice",
        "A node passed its gradient on more than once, so part of it was counted again. Give each node one "
        "turn: build a topological order, with a set of the nodes already visited, and walk it in reverse.",
    ),
    "identity": (
        "Nodes with equal numbers are taken for one node",
        "The visited set must tell nodes apart by identity. Remove __eq__ and __hash__, or store id(node).",
    ),
    "state": (
        "One backward pass leaves something behind for the next",
        "The first pass is right, and the next one over some of the same nodes is wrong. A default argument "
        "such as topo=[] or seen=set() is made once and shared by every call, as is a global, a class "
        "attribute or a flag on the node. Make those anew inside backward().",
    ),
    "zeroed": (
        "Gradients are cleared during the pass",
        "A gradient that had already been set or added to went back to 0. If backward() clears gradients, "
        "it must do so once, before it sets the root's to 1 and before its loop.",
    ),
    "reseeded": (
        "Every node's gradient is set to 1",
        "backward() calls itself on the inputs, so each of them starts again as if it were the root. Only "
        "the root's gradient is 1. Set it once, and then give each node its turn in a loop.",
    ),
    "backward": (
        "The backward pass goes wrong for every op",
        "The values are right and no op's gradient is, so look at the loop that they share. It must use the "
        "edges, rule and gradient of the node whose turn it is, not those of self, and use them once.",
    ),
    "minus": (
        "The contribution is subtracted",
        "The input got the right amount with the wrong sign. The chain rule adds: input.grad += local * "
        "out.grad.",
    ),
    "plus": (
        "The two factors are added",
        "The input got the local derivative plus the gradient of the result. The chain rule multiplies "
        "them: input.grad += local * out.grad.",
    ),
    "unscaled": (
        "The local derivative is left out",
        "The input got the gradient of the result unchanged, which is only right for a sum. The chain rule "
        "multiplies it by the local derivative: input.grad += local * out.grad.",
    ),
    "number": (
        "The result's number is used for its gradient",
        "The local derivative was multiplied by out.data. The chain rule multiplies it by out.grad.",
    ),
    "nothing": (
        "No gradient is passed back",
        "Check that the result is given its inputs and its rule, as by out._backward = _backward, and that "
        "the rule reads the gradient of the result, not that of self, when it is called.",
    ),
    "half": (
        "One of two inputs gets no gradient",
        "An op of two inputs passes a contribution to each of them.",
    ),
    "misplaced": (
        "The rule is stored on an input",
        "It belongs to the result: write out._backward =, not self._backward =. Stored on self, it replaces "
        "the rule of the op that made self, or of an earlier op that used it.",
    ),
    "node": (
        "A node stands where a number should",
        "A .data is missing, so arithmetic that was meant for numbers built more graph. A node's number, "
        "its gradient and each local derivative are plain numbers.",
    ),
    "inputs": (
        "An input is not recorded",
        "The gradient reached the op's input and went no further. The result must list every input, or "
        "backward() never gives that input its turn.",
    ),
    "overwrite": (
        "A gradient is overwritten",
        "A value that is used twice affects y along both paths, and the two contributions add up. Only one "
        "was kept. Write += where you have =, and count an input twice if an op gets it twice.",
    ),
    "upstream": (
        "The upstream gradient is forgotten",
        "The input got the local derivative alone. The chain rule multiplies that by the gradient of the "
        "op's result: input.grad += local * out.grad.",
    ),
    "negative": (
        "A negative gradient is passed back wrongly",
        "The op is right only while the gradient of its result is positive. Multiply by out.grad as it is, "
        "with no abs, max or test of its sign.",
    ),
    "swapped": (
        "The operands' derivatives are swapped",
        "Each operand got the other's derivative. In the product a * b, for example, the derivative by a is "
        "b, and the derivative by b is a.",
    ),
    "sign": (
        "The sign is wrong",
        "What is subtracted or negated has a local derivative of −1, and what it is subtracted from has +1. "
        "Mind that __rsub__(self, other) means other − self.",
    ),
    "local": (
        "A local derivative is wrong",
        "The op's value is right, but the derivative that it passes to its input is not. Work it out again.",
    ),
    "value": ("An op computes the wrong number", "The forward pass is wrong, before any gradient is taken."),
    "numbers": (
        "A plain number is not accepted",
        "Wrap the other operand in a node first, if it is not one already. It may be an int or a float.",
    ),
    "reflected": (
        "A reflected operator is missing",
        "With a plain number on the left, Python calls __radd__ or __rmul__ on the node. sum() needs "
        "__radd__ too, because it starts from 0.",
    ),
    "reversed": (
        "A reflected operator has its operands the wrong way round",
        "In a reflected operator self is the right operand: __rtruediv__(self, other) means other / self.",
    ),
    "in_place": (
        "A node is changed in place",
        "loss += x must give a new node that records both inputs, as loss + x does. Delete the method, and "
        "Python uses the plain operator.",
    ),
    "gradient": (
        "A gradient is wrong in a larger graph",
        "Each op is right alone, so look at how its rule uses the gradient of its result, and at how "
        "backward() joins the rules.",
    ),
    "missing": (
        "Something required is missing",
        "An op is a method of the class, or a function beside it. A model is a class that holds your nodes, "
        "can be called on a list of inputs, and has parameters().",
    ),
    "load": (
        "The file cannot be loaded",
        "It must be valid Python, and the definition of its class must run with no error.",
    ),
    "slow": ("The file takes too long", "Look for a loop that never ends. " + _GUARD),
    # Neuron, Layer and MLP
    "empty": (
        "A model is empty or incomplete",
        "Its constructor must make all the weights, as nodes, and keep them. "
        "Calling it must return its output.",
    ),
    "repeated": (
        "One node serves as several weights",
        "[thing] * n holds the same thing n times, so those weights can never differ. Make a new weight, "
        "neuron or layer for each place, as [... for _ in range(n)] does.",
    ),
    "parameters": (
        "parameters() does not list each parameter once",
        "One that is left out is never trained, and one that comes twice takes two steps. Return one flat "
        "list of every weight and bias, from every neuron of every layer.",
    ),
    "unused": (
        "A parameter does not reach the output",
        "It can get no gradient. Check that the bias is added, that each layer is given the output of the "
        "one before, that the sizes match, and that no step takes a number out of its node.",
    ),
    "zero_grad": (
        "zero_grad leaves some gradients",
        "backward() adds to each gradient, so those grow from step to step. Clear every one of parameters().",
    ),
    # Advice. Title and cause are printed as one line.
    "left": ("A plain number cannot come first", "Python calls those for 3 - a and the like."),
    "depth": ("A deep graph is too much", "Sort the graph with a loop and a set, not by recursion."),
    "paths": ("The time grows with the number of paths", "In topological order, each edge is walked once."),
    "again": ("A second backward pass goes wrong", "Reset the inner nodes' gradients before each pass."),
    "overflow": ("Large numbers overflow", "Catch OverflowError, and only take exp of a number ≤ 0."),
}
