"""Small ONNX models for tests, and onnxruntime to run them."""

import numpy as np
import onnxruntime
from onnx import helper, numpy_helper

import ivtheory as iv

ML = "ai.onnx.ml"


class Builder:
    """Arrays among a node's inputs become initializers, and None an omitted input."""

    def __init__(self, shape=(1, 3), *, opset=18, dtype=np.float32):
        self.opset, self.dtype = opset, np.dtype(dtype)
        self.inputs = {"x": shape}
        self.nodes, self.initializers, self.functions = [], [], []

    def constant(self, values):
        array = values
        if not isinstance(values, np.ndarray):
            array = np.array(values)
            array = array.astype(self.dtype) if array.dtype.kind == "f" else array
        self.initializers.append(numpy_helper.from_array(array, f"c{len(self.initializers)}"))
        return self.initializers[-1].name

    def add(self, operator, *inputs, outputs=1, **attributes):
        names = ["" if x is None else x if isinstance(x, str) else self.constant(x) for x in inputs]
        name = f"n{len(self.nodes)}"
        made = [f"{name}_{index}" for index in range(outputs)]
        self.nodes.append(helper.make_node(operator, names, made, name, **attributes))
        return made[0] if outputs == 1 else made

    def model(self, *outputs):
        element = helper.np_dtype_to_tensor_dtype(self.dtype)
        graph = helper.make_graph(
            self.nodes,
            "test",
            [helper.make_tensor_value_info(x, element, shape) for x, shape in self.inputs.items()],
            [helper.make_empty_tensor_value_info(x) for x in outputs or self.nodes[-1].output[:1]],
            self.initializers,
        )
        opsets = [("", self.opset), (ML, 1), ("local", 1)]
        return helper.make_model(
            graph,
            opset_imports=[helper.make_opsetid(*opset) for opset in opsets],
            ir_version=10,
            functions=self.functions,
        )

    def load(self, folder, *outputs):
        return load(self.model(*outputs), folder)


def load(model, folder):
    path = folder / "model.onnx"
    path.write_bytes(model.SerializeToString())
    return iv.load_network(path)


def run(model, *inputs):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    names = [value.name for value in session.get_inputs()]
    return session.run(None, dict(zip(names, inputs, strict=True)))
