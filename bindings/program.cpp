// The graph that Python's tracer records into, and the programs that come of it.
//
// The tracer holds an array of ids for a batch of a few pretended robots. An id is a node's number
// and the robot that it belongs to, so that arithmetic across robots can be noticed.
#include <pybind11/stl.h>

#include <algorithm>

#include "abreast/task.h"
#include "stepping.h"

namespace abreast::bindings {
namespace {

using Ids = Contiguous<std::int64_t>;

constexpr std::int64_t kRows = 8, kAnyRow = kRows - 1;

struct Table {
  Program::Table values;
};

std::int64_t id_of(Graph& graph, Value value, std::int64_t row) {
  return graph.node_of(value) * kRows + (value.is_constant() ? kAnyRow : row);
}

Value value_of(Graph& graph, std::int64_t id) {
  return graph.value_of(static_cast<std::int32_t>(id / kRows));
}

// The ids of make(i), in the shape of `like`.
template <class Make>
Ids tabulate(const py::array& like, Make make) {
  Ids ids(std::vector(like.shape(), like.shape() + like.ndim()));
  for (py::ssize_t i = 0; i < ids.size(); ++i) ids.mutable_data()[i] = make(i);
  return ids;
}

Ids input(Graph& graph, const std::string& name, py::ssize_t robots, py::ssize_t size) {
  const Values values = graph.input(name, size);
  return tabulate(Ids({robots, size}),
                  [&](py::ssize_t i) { return id_of(graph, values[i % size], i / size); });
}

// The operands have one shape.
Ids apply(Graph& graph, int op, const std::vector<Ids>& operands) {
  const auto differs = [&](const Ids& ids) { return ids.size() != operands[0].size(); };
  if (operands.empty() || operands.size() > 3 || std::ranges::any_of(operands, differs))
    throw py::value_error("the operands do not fit");
  return tabulate(operands[0], [&](py::ssize_t i) {
    Value values[3];
    std::int64_t row = kAnyRow;
    for (std::size_t k = 0; k < operands.size(); ++k) {
      const std::int64_t id = operands[k].data()[i], own = id % kRows;
      if (own != kAnyRow && row != kAnyRow && own != row)
        throw py::value_error("it combines the values of different robots");
      row = std::min(row, own);
      values[k] = value_of(graph, id);
    }
    return id_of(graph, Graph::apply(static_cast<Op>(op), values[0], values[1], values[2]), row);
  });
}

// None unless all are constants.
py::object constant_values(Graph& graph, const Ids& ids) {
  Contiguous<double> numbers(std::vector(ids.shape(), ids.shape() + ids.ndim()));
  for (py::ssize_t i = 0; i < ids.size(); ++i) {
    const Value value = value_of(graph, ids.data()[i]);
    if (!value.is_constant()) return py::none();
    numbers.mutable_data()[i] = value.constant();
  }
  return numbers;
}

// Each output has a row for each robot.
Program finish(Graph& graph, const std::map<std::string, Ids>& outputs) {
  NamedValues named;
  for (const auto& [name, ids] : outputs) {
    Values& values = named.emplace_back(name, Values()).second;
    const auto rows = ids.unchecked<2>();
    for (py::ssize_t i = 0; i < rows.shape(1); ++i) {
      values.push_back(value_of(graph, rows(0, i)));
      for (py::ssize_t row = 0; row < rows.shape(0); ++row) {
        if (rows(row, i) != id_of(graph, values.back(), row))
          throw py::value_error("it treats robots differently by their place in the batch");
      }
    }
  }
  return graph.finish(named);
}

bool are_equal(const Program& a, const Program& b) {
  return a.nodes == b.nodes && a.inputs == b.inputs && a.outputs == b.outputs &&
         std::ranges::equal(a.tables, b.tables, [](const auto& x, const auto& y) {
           return std::ranges::equal(std::as_bytes(std::span(*x)), std::as_bytes(std::span(*y)));
         });
}

py::dict evaluate_program(const Program& program, std::size_t robots,
                          const std::vector<Contiguous<double>>& inputs) {
  std::vector<std::span<const double>> spans(inputs.size());
  std::ranges::transform(inputs, spans.begin(), [](const auto& array) { return span_of(array); });
  const std::vector<std::vector<double>> outputs = detail::evaluate(program, robots, spans);
  py::dict named;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    named[py::str(program.outputs[i].name)] =
        Contiguous<double>({robots, program.outputs[i].nodes.size()}, outputs[i].data());
  }
  return named;
}

void bind_graph(py::module_& module) {
  py::class_<Table>(module, "Table").def(py::init([](const Contiguous<double>& values) {
    return Table{
        std::make_shared<const std::vector<double>>(values.data(), values.data() + values.size())};
  }));
  py::class_<Graph>(module, "Graph")
      .def(py::init())
      .def("input", input)
      .def("constants",
           [](Graph& graph, const Contiguous<double>& values) {
             return tabulate(
                 values, [&](py::ssize_t i) { return id_of(graph, values.data()[i], kAnyRow); });
           })
      .def("constant_values", constant_values)
      .def("apply", apply)
      .def("look_up",
           [](Graph& graph, const Table& table, const Ids& ids) {
             return tabulate(ids, [&](py::ssize_t i) {
               const std::int64_t id = ids.data()[i];
               return id_of(graph, Graph::look_up(table.values, value_of(graph, id)), id % kRows);
             });
           })
      .def("finish", finish);
}

}  // namespace

void bind_program(py::module_& module) {
  py::class_<Program>(module, "Program")
      .def("__eq__", are_equal, py::is_operator())
      .def("evaluate", evaluate_program)
      .def("inputs",
           [](const Program& self) {
             py::dict sizes;
             for (const auto& [name, size] : self.inputs) sizes[py::str(name)] = size;
             return sizes;
           })
      .def("outputs",
           [](const Program& self) {
             py::dict nodes;
             for (const Program::Output& port : self.outputs)
               nodes[py::str(port.name)] = port.nodes;
             return nodes;
           })
      // A row for each node, with its operation and its operands.
      .def("nodes",
           [](const Program& self) {
             Contiguous<std::int32_t> rows({self.nodes.size(), std::size_t{4}});
             std::int32_t* next = rows.mutable_data();
             for (const Program::Node& node : self.nodes) {
               *next++ = static_cast<std::int32_t>(node.op);
               next = std::ranges::copy(node.operands, next).out;
             }
             return rows;
           })
      .def("tables", [](const Program& self) {
        py::list tables;
        for (const Program::Table& table : self.tables)
          tables.append(Contiguous<double>(table->size(), table->data()));
        return tables;
      });
  bind_graph(module);
}

}  // namespace abreast::bindings
