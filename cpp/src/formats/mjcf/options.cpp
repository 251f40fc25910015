// <compiler>, <option> and <flag>.
#include "formats/mjcf/context.h"
#include "model/limits.h"

namespace abreast {
namespace {

void read_compiler(const Attributes& compiler, CompilerSettings& settings) {
  if (compiler.choice("coordinate", "local global", 0) == 1) {
    compiler.refuse("coordinate", "global coordinates; have MuJoCo 2.3.3 save the model");
  }
  settings.inertia_from_geoms =
      static_cast<InertiaFromGeoms>(compiler.choice("inertiafromgeom", "false true auto", 2));
  settings.inertia_groups = compiler.numbers("inertiagrouprange", settings.inertia_groups);
  settings.least_mass = compiler.non_negative("boundmass", 0);
  settings.least_inertia = compiler.non_negative("boundinertia", 0);
  settings.balance_inertia = compiler.flag("balanceinertia", false);
  settings.total_mass = compiler.number("settotalmass", -1);
  settings.fit_bounding_box = compiler.flag("fitaabb", false);
  settings.discard_visual = compiler.flag("discardvisual", false);
  settings.fuse_static = compiler.flag("fusestatic", false);
}

Flags read_flags(const Attributes& attributes, std::vector<std::string>& notes) {
  const auto enabled = [&](const char* name, bool fallback = true) {
    return attributes.choice(name, "disable enable", fallback ? 1 : 0) == 1;
  };
  for (const char* name : {"override", "sleep", "diagexact", "speculative", "ipc"}) {
    if (enabled(name, false)) attributes.refuse(name, "the flag " + quote(name));
  }
  if (!enabled("nativeccd")) {
    notes.push_back(
        attributes.source_of("nativeccd").message("ignored: there is one convex collider"));
  }
  return {.constraint = enabled("constraint"),
          .equality = enabled("equality"),
          .frictionloss = enabled("frictionloss"),
          .limit = enabled("limit"),
          .contact = enabled("contact"),
          .spring = enabled("spring"),
          .damper = enabled("damper"),
          .gravity = enabled("gravity"),
          .clampctrl = enabled("clampctrl"),
          .filterparent = enabled("filterparent"),
          .actuation = enabled("actuation"),
          .refsafe = enabled("refsafe"),
          .sensor = enabled("sensor"),
          .eulerdamp = enabled("eulerdamp"),
          .multiccd = enabled("multiccd")};
}

Integrator read_integrator(const Attributes& option) {
  const int choice = option.choice("integrator", "Euler RK4 implicitfast implicit discrete", 0);
  if (choice > 2) option.refuse("integrator", "this integrator; use implicitfast, Euler or RK4");
  return static_cast<Integrator>(choice);
}

void read_noslip(const Attributes& option, const Attributes& flags, Options& options) {
  options.noslip_iterations = option.integer("noslip_iterations", 0);
  options.noslip_tolerance = option.non_negative("noslip_tolerance", options.noslip_tolerance);
  if (options.noslip_iterations < 0 || options.noslip_iterations > limits::kNoslipIterations) {
    option.fail("noslip_iterations",
                "must be from 0 to " + std::to_string(limits::kNoslipIterations));
  }
  if (options.noslip_iterations > 0 && flags.choice("primalnoslip", "disable enable", 0) == 1) {
    flags.refuse("primalnoslip", "the primal form of noslip; without the flag, the usual one runs");
  }
}

void note_solver_settings(const Attributes& option, std::vector<std::string>& notes) {
  option.choice("solver", "PGS CG Newton", 2);
  for (const char* name : {"solver", "iterations", "ls_iterations", "tolerance", "ls_tolerance"}) {
    if (!option.has(name)) continue;
    notes.push_back(
        option.source_of(name).message("ignored: constraints are always solved to convergence"));
  }
}

}  // namespace

void read_options(const MjcfContext& context, const XmlElement& root, Description& description) {
  read_compiler(context.compiler(), description.settings);
  const Attributes option = context.merged(root.all("option"));
  Options& options = description.options;
  options.timestep = option.number("timestep", options.timestep);
  if (options.timestep <= 0) option.fail("timestep", "must be positive");
  options.gravity = option.numbers("gravity", options.gravity);
  options.wind = option.numbers("wind", options.wind);
  options.magnetic = option.numbers("magnetic", options.magnetic);
  options.density = option.non_negative("density", 0);
  options.viscosity = option.non_negative("viscosity", 0);
  options.impratio = option.number("impratio", 1);
  if (options.impratio <= 0) option.fail("impratio", "must be positive");
  options.integrator = read_integrator(option);
  options.cone = static_cast<Cone>(option.choice("cone", "pyramidal elliptic", 0));
  options.friction_mix = static_cast<FrictionMix>(option.choice("fricmix", "max geometric min", 0));
  description.settings.softness_mix =
      static_cast<SoftnessMix>(option.choice("solmix", "average series", 0));
  note_solver_settings(option, description.notes);
  const Attributes flags = context.merged(context.entries("option"));
  options.flags = read_flags(flags, description.notes);
  read_noslip(option, flags, options);
  description.settings.midphase = flags.choice("midphase", "disable enable", 1) == 1;
}

}  // namespace abreast
