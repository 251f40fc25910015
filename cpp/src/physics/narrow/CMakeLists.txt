abreast_add_module(narrow SOURCES
  box_box.cpp capsule_box.cpp collide.cpp epa.cpp gjk.cpp hull.cpp hull_faces.cpp manifold.cpp
  polygon.cpp prism.cpp prism_box.cpp shape_set.cpp simplex.cpp sphere.cpp terrain.cpp)
