abreast_add_module(narrow SOURCES
  box_box.cpp capsule_box.cpp collide.cpp curved.cpp epa.cpp face_order.cpp gjk.cpp hull.cpp
  hull_faces.cpp manifold.cpp polygon.cpp prism.cpp prism_box.cpp shape_set.cpp simplex.cpp
  sphere.cpp support_table.cpp terrain.cpp)
