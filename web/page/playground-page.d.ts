// What playground.js uses of nn/widget/page/main.js.

declare module "playground-page" {
  export const style: string;
  export class View {
    constructor(model: { on(): void; send(request: object): void }, host: ShadowRoot);
    scene?: object;
    ask(request: object): void;
    receive(message: object, buffers?: Uint8Array[]): void;
    lose(notice: { title: string; text: string }): void;
    closeSheet(): void;
  }
}
