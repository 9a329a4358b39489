"""The addresses of images, under a competition's own."""

from django.urls import path

from shroom_platform.web.images import views

urlpatterns = [
    path("data/<slug:split>/<slug:track>/<int:number>/image", views.datapoint_image, name="image"),
    path("data/<slug:split>/<slug:track>/images.zip", views.download_images, name="images_zip"),
    path("annotate/<int:pk>/image", views.assigned_image, name="assigned_image"),
    path("organize/images/", views.images, name="images"),
    path("organize/images/add/", views.add_images, name="add_images"),
]
