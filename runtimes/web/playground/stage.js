// The scene round the crowd: floor, light and camera.

import {
  CircleGeometry,
  Color,
  DirectionalLight,
  Fog,
  GridHelper,
  Group,
  HemisphereLight,
  Mesh,
  MeshLambertMaterial,
  PerspectiveCamera,
  Raycaster,
  Scene,
  Vector2,
  WebGLRenderer,
} from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";

const SKY = new Color(0xdce6f0);

export class Stage {
  scene = new Scene();
  camera = new PerspectiveCamera(40);
  #floor = makeFloor();
  #sun = new DirectionalLight(0xffffff, 2);
  #renderer;
  #controls;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.#renderer = new WebGLRenderer({ canvas, antialias: true });
    this.#renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    this.#renderer.shadowMap.enabled = true;
    this.#controls = new OrbitControls(this.camera, canvas);
    this.#controls.maxPolarAngle = Math.PI / 2;
    this.#sun.castShadow = true;
    this.#sun.shadow.mapSize.setScalar(2048);
    this.scene.background = SKY;
    this.scene.add(this.#floor, this.#sun, new HemisphereLight(0xffffff, 0x808890, 1.8));
    addEventListener("resize", () => this.#resize());
    this.#resize();
  }

  /** Brings a crowd into view. @param {number} radius @param {number} height of its tallest */
  frame(radius, height) {
    const size = radius + height;
    this.#floor.scale.setScalar(height * Math.ceil(size / height / 8));
    this.scene.fog = new Fog(SKY, 4 * size, 12 * size);
    this.camera.position.set(0.5, 1, 2).multiplyScalar(size / Math.min(this.camera.aspect, 1));
    this.camera.near = size / 50;
    this.camera.far = size * 50;
    this.camera.updateProjectionMatrix();
    this.#controls.target.set(0, height / 3, 0);
    this.#controls.update();
    const reach = 2 * size;
    this.#sun.position.set(reach, 2 * reach, reach);
    Object.assign(this.#sun.shadow.camera, {
      left: -reach,
      right: reach,
      top: reach,
      bottom: -reach,
      near: reach,
      far: 5 * reach,
    });
    this.#sun.shadow.camera.updateProjectionMatrix();
  }

  /** @param {MouseEvent} event */
  rayAt(event) {
    const caster = new Raycaster();
    caster.setFromCamera(
      new Vector2((2 * event.clientX) / innerWidth - 1, 1 - (2 * event.clientY) / innerHeight),
      this.camera,
    );
    return caster.ray;
  }

  draw() {
    this.#renderer.render(this.scene, this.camera);
  }

  #resize() {
    this.#renderer.setSize(innerWidth, innerHeight, false);
    this.camera.aspect = innerWidth / innerHeight;
    this.camera.updateProjectionMatrix();
  }
}

function makeFloor() {
  const ground = new Mesh(
    new CircleGeometry(200).rotateX(-Math.PI / 2),
    new MeshLambertMaterial({ color: 0xb4bec8, depthWrite: false }),
  );
  ground.receiveShadow = true;
  ground.renderOrder = -1;
  return new Group().add(ground, new GridHelper(100, 100, 0x98a3ae, 0x98a3ae));
}
